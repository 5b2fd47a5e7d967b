import type { Run } from "../../api/liveRun";
import { duration } from "../../ui/format";
import { useNow } from "../../ui/Time";

function Since({ time }: { time: string }) {
  const seconds = Math.max(0, Math.floor((useNow(1000) - Date.parse(time)) / 1000));
  return seconds < 60 ? `${seconds} s` : duration(seconds);
}

/** How long a run or a step took, or has taken so far. */
export function Elapsed({ of: { status, started, seconds } }: { of: Pick<Run, "status" | "started" | "seconds"> }) {
  if (status === "running" && started) return <Since time={started} />;
  return seconds === undefined || status === "skipped" ? "–" : duration(seconds);
}
