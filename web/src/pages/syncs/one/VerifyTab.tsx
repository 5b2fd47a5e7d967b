import { useMutation } from "@tanstack/react-query";
import { ScanSearch, Wrench } from "lucide-react";
import { useRef, useState } from "react";
import { queryClient } from "../../../api/cache";
import { type Api, api, call } from "../../../api/client";
import { useSession } from "../../../shell/session";
import { Badge, type Tone } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { count, dateTime, number, sentence } from "../../../ui/format";
import { Notice } from "../../../ui/Notice";
import { Card } from "../../../ui/Page";
import { Empty, Failure, Loading } from "../../../ui/States";
import { LongTable, Name } from "../parts";
import { at, SYNC, type Sync } from "../queries";

type Verdict = Api<"TableVerdict">;

/** Worst first. */
const VERDICTS: Record<string, [string, Tone]> = {
  different: ["Different", "bad"],
  "not-compared": ["Not compared", "warn"],
  behind: ["Behind", "warn"],
  repaired: ["Repaired", "good"],
  equal: ["Equal", "good"],
};

const KINDS: Record<string, string> = { missing: "Missing from the replica", extra: "Only in the replica", changed: "Has other values" };

export function useVerify({ path }: Sync) {
  const { environment } = useSession();
  const line = useRef<AbortController>(undefined);
  const mutation = useMutation({
    mutationFn: (body: Api<"VerifyOptions">) => {
      line.current = new AbortController();
      return call(api.POST("/api/v1/syncs/{sync}/verify", { params: at(path, environment), body, signal: line.current.signal }));
    },
    onSuccess: (_, { repair }) => repair && queryClient.invalidateQueries({ queryKey: [SYNC] }),
  });
  /** The server stops when the browser hangs up. */
  const stop = () => {
    mutation.reset();
    line.current?.abort();
  };
  return { ...mutation, stop };
}

export function VerifyTab({ sync, started, verify }: { sync: Sync; started?: boolean; verify: ReturnType<typeof useVerify> }) {
  const [repairing, setRepairing] = useState(false);
  const compare = () => verify.mutate({});
  if (verify.isPending) {
    return (
      <Card title="Comparison with the source" actions={<Button onClick={verify.stop}>Stop</Button>}>
        <Loading>{verify.variables.repair ? "Copying the tables that differ…" : "Comparing all rows…"}</Loading>
      </Card>
    );
  }
  if (!verify.data) {
    const begin = started !== false && (
      <Button icon={ScanSearch} onClick={compare}>
        Verify now
      </Button>
    );
    return (
      <Card>
        {verify.error ? (
          <Failure error={verify.error} retry={compare} />
        ) : (
          <Empty icon={ScanSearch} title={begin ? "Prove that the replica equals its source" : "There is no replica yet"} action={begin}>
            This reads every row at both ends, and changes nothing. The sync can keep running meanwhile.
          </Empty>
        )}
      </Card>
    );
  }
  const rank = ({ status }: Verdict) => Object.keys(VERDICTS).indexOf(status);
  const tables = verify.data.tables.toSorted((a, b) => rank(a) - rank(b));
  const different = tables.filter(({ status }) => status === "different");
  const equal = tables.filter(({ status }) => status === "equal" || status === "repaired");
  const repair = different.length > 0 && (
    <Button small icon={Wrench} onClick={() => setRepairing(true)}>
      Repair
    </Button>
  );
  return (
    <>
      <Notice tone={repair ? "bad" : equal.length === tables.length ? "good" : "warn"} actions={repair}>
        {repair ? `Differences in ${number(different.length)}` : `No difference in ${number(equal.length)}`} of{" "}
        {count(tables.length, "table")}.
      </Notice>
      <Card flush title={`Compared on ${dateTime(verify.submittedAt)}`} actions={<Button onClick={compare}>Verify again</Button>}>
        <Verdicts tables={tables} />
      </Card>
      {repair && <Differences tables={different} agent={sync.agent} />}
      {repairing && (
        <Dialog
          title="Repair the replica?"
          danger
          submitLabel="Repair"
          onSubmit={() => verify.mutate({ repair: true })}
          onClose={() => setRepairing(false)}
        >
          <p>This compares again, and copies each table that differs from the source, whole. What was changed in it by hand is lost.</p>
        </Dialog>
      )}
    </>
  );
}

function Verdicts({ tables }: { tables: Verdict[] }) {
  const figure = (title: string, of: (table: Verdict) => number) => ({
    title,
    kind: "number" as const,
    cell: (table: Verdict) => number(of(table)),
  });
  return (
    <LongTable
      label="Comparison"
      rows={tables}
      keyOf={({ name }) => name}
      columns={[
        { title: "Table", cell: ({ name }) => <Name>{name}</Name> },
        { title: "Result", cell: ({ status }) => <Badge tone={VERDICTS[status]?.[1]}>{VERDICTS[status]?.[0] ?? status}</Badge> },
        { title: "Note", kind: "wide", cell: ({ message }) => <div className="sync-message">{sentence(message)}</div> },
        figure("Source rows", (table) => table.sourceRows),
        figure("Replica rows", (table) => table.replicaRows),
        figure("Different", (table) => table.different),
        figure("In flight", (table) => table.inFlight),
        figure("Rejected", (table) => table.rejected),
      ]}
    />
  );
}

function Differences({ tables, agent }: { tables: Verdict[]; agent?: string }) {
  const rows = tables.flatMap(({ name, differences }) => differences.map((difference) => ({ name, ...difference })));
  const total = tables.reduce((sum, { different }) => sum + different, 0);
  return (
    <Card
      flush
      title={
        rows.length > 0 && rows.length < total
          ? `The first ${number(rows.length)} of ${number(total)} keys that differ`
          : "Keys that differ"
      }
    >
      <LongTable
        label="Keys that differ"
        rows={rows}
        keyOf={(_, index) => index}
        empty={
          <Empty title="No keys are named">{agent && `The agent ${agent} sends none to this server. Run millrace verify there.`}</Empty>
        }
        columns={[
          { title: "Table", cell: ({ name }) => <Name>{name}</Name> },
          { title: "Difference", cell: ({ kind }) => KINDS[kind] ?? kind },
          { title: "Key", kind: "wide", cell: ({ key }) => <code title={key}>{key}</code> },
        ]}
      />
    </Card>
  );
}
