import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useRef, useState } from "react";
import { api, call, hasStatus } from "../../api/client";
import { Button } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { Dialog } from "../../ui/Dialog";
import { download } from "../../ui/download";
import { dateTime, messageOf, number } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { toast, toastError } from "../../ui/toast";
import { refreshWarehouse, type Script } from "./execution";

/** As many as the server gives, and a spreadsheet holds below a heading. */
export const CSV_ROWS = number(2 ** 20 - 1);

/** Runs a script again to save its rows. It does so read-only, and asks first if that is refused. */
export function CsvDownload({ script, onTruncated }: { script: Script; onTruncated: () => void }) {
  const [refusal, setRefusal] = useState<Error>();
  const pending = useRef<AbortController>(undefined);
  const save = useMutation({
    mutationFn: async (readOnly: boolean) => {
      pending.current = new AbortController();
      const request = api.POST("/api/v1/sql/csv", { body: { ...script, readOnly }, parseAs: "blob", signal: pending.current.signal });
      download(`result-${dateTime(Date.now()).replace(" ", "-").replaceAll(":", "")}.csv`, await call(request));
      if ((await request).response.headers.get("Millrace-Truncated") !== "true") return;
      onTruncated();
      toast(`The file has only the first ${CSV_ROWS} rows.`, "warn"); // the user may have left the result by now
    },
    onError: (error, readOnly) => {
      if (readOnly && hasStatus(error, 400)) setRefusal(error);
      else if (!pending.current?.signal.aborted) toastError(error);
    },
    onSettled: (_, __, readOnly) => void (readOnly || refreshWarehouse()),
  });
  return (
    <>
      {save.isPending && (
        <Button kind="quiet" small onClick={() => pending.current?.abort()}>
          Cancel the download
        </Button>
      )}
      <Button icon={Download} small busy={save.isPending} title="Runs the query again, for all its rows" onClick={() => save.mutate(true)}>
        Download CSV
      </Button>
      {refusal && (
        <Dialog
          title="Run this script again?"
          size="medium"
          danger
          submitLabel="Run again and download"
          onSubmit={() => save.mutate(false)}
          onClose={() => setRefusal(undefined)}
        >
          <Notice tone="warn">
            A download runs the script again in <strong>{script.environment}</strong>, and whatever it writes is written a second time. To
            avoid that, select only the query, run it, and download that.
          </Notice>
          <Code label="Script" language="sql">
            {script.sql}
          </Code>
          <p className="muted prose">It could not run read-only. {messageOf(refusal)}</p>
        </Dialog>
      )}
    </>
  );
}
