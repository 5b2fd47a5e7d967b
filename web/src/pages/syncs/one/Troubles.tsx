import { Link } from "wouter";
import type { Api } from "../../../api/client";
import type { Run } from "../../../api/liveRun";
import { to } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { count, sentence } from "../../../ui/format";
import { Notice } from "../../../ui/Notice";
import { titleOfKind } from "../../alerts/kinds";
import type { Sync } from "../queries";
import { lastFailure } from "../state";

interface Props {
  sync: Sync;
  runs: Run[];
  /** Of the run that is going on. */
  report?: Api<"Result">;
  alerts: Api<"Alert">[];
  warnings: string[];
}

/** All that is wrong with a sync, worst first. */
export function Troubles({ sync, runs, report, alerts: open, warnings }: Props) {
  const { project, environment } = useSession();
  const broken = project.problems.find((problem) => problem.file === sync.path && problem.environment === environment);
  const failed = lastFailure(runs);
  const waiting = runs.find(({ status, message }) => status === "queued" && message);
  const isToldAbove = ({ kind }: Api<"Alert">) =>
    (kind === "failure" && (failed || report?.retrying)) || (kind === "broken-file" && broken);
  const alerts = open.filter((alert) => !isToldAbove(alert));
  if (!broken && !failed && !waiting && !report?.retrying && alerts.length + warnings.length === 0) return null;
  return (
    <div className="stack tight">
      {broken && (
        <Notice tone="bad">
          Its file is broken{broken.lastGood && ", and the last good version is in use"}: {broken.message}
        </Notice>
      )}
      {failed && (
        <Notice tone="bad">
          <Link href={to.run(failed.id)}>Run {failed.id}</Link> failed: {failed.message}
        </Notice>
      )}
      {report?.retrying && <Notice tone="bad">It is trying again after this error: {report.message}</Notice>}
      {waiting && <Notice tone="warn">{sentence(waiting.message)}</Notice>}
      {[...Map.groupBy(alerts, ({ kind }) => kind)].map(([kind, [first, ...more]]) => (
        <Notice key={kind} tone="warn">
          <Link href="/alerts">{titleOfKind(kind)}</Link>: {first?.message}
          {more.length > 0 && <span className="muted"> (and {count(more.length, "more alert")})</span>}
        </Notice>
      ))}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {sentence(warning)}
        </Notice>
      ))}
    </div>
  );
}
