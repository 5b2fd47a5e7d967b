import { Ban, CircleCheck, SquareTerminal } from "lucide-react";
import { useState } from "react";
import type { Api } from "../../api/client";
import { count, duration } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { ResultTable } from "../../ui/ResultTable";
import { Empty, Loading } from "../../ui/States";
import { useNow } from "../../ui/Time";
import { CSV_ROWS, CsvDownload } from "./CsvDownload";
import type { Execution, Script } from "./execution";

function Running({ started, script }: Execution) {
  const seconds = Math.floor((useNow(1000) - started) / 1000);
  return (
    <Loading>
      Running in {script.environment}
      {seconds > 0 && ` for ${duration(seconds).replace(".0", "")}`}…
    </Loading>
  );
}

function Rows({ script, result: { columns, rows, seconds, truncated } }: { script: Script; result: Api<"SqlResult"> }) {
  const [isFileCut, setFileCut] = useState(false);
  if (columns.length === 0) {
    return (
      <Empty icon={CircleCheck} title="Done">
        It took {duration(seconds)} in {script.environment}, and gave no rows.
      </Empty>
    );
  }
  return (
    <>
      {(truncated || isFileCut) && (
        <div className="sql-message">
          <Notice tone="warn">
            {isFileCut
              ? `The saved file is cut short: it has the first ${CSV_ROWS} rows, as many as a spreadsheet holds.`
              : `Cut short: there are more rows than these. The download has up to ${CSV_ROWS}.`}
          </Notice>
        </div>
      )}
      <ResultTable label="Result" columns={columns} rows={rows} />
      <footer className="row">
        <span className="grow muted" role="status">
          {truncated && "First "}
          {count(rows.length, "row")} · {duration(seconds)} · {script.environment}
        </span>
        <CsvDownload script={script} onTruncated={() => setFileCut(true)} />
      </footer>
    </>
  );
}

export function Result({ execution }: { execution: Execution | undefined }) {
  switch (execution?.state) {
    case "running":
      return <Running {...execution} />;
    case "done":
      return <Rows key={execution.started} script={execution.script} result={execution.result} />;
    case "failed":
      return (
        <div className="sql-message mono">
          <ErrorNotice error={execution.error} />
        </div>
      );
    case "cancelled":
      return (
        <Empty icon={Ban} title="Cancelled">
          What had been committed by then stays done.
        </Empty>
      );
    default:
      return (
        <Empty icon={SquareTerminal} title="Nothing has run yet">
          <kbd>Ctrl+Enter</kbd> runs the selected text, or else all of it.
        </Empty>
      );
  }
}
