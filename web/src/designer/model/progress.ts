import type { Step } from "../../api/liveRun";

/** How a component has fared in a run, over all its passes. */
export interface Progress {
  status: string;
  rows: number;
  passes: number;
  message: string;
}

export function progressOf(steps: Step[], path: string): Map<string, Progress> {
  const retries = new Set(steps.filter(({ type }) => type === "retry").map(({ number }) => number));
  const own = Map.groupBy(
    steps.filter(({ job }) => job === path),
    ({ component }) => component,
  );
  const progress = new Map<string, Progress>();
  for (const [name, passes] of own) {
    // Of a retry's attempts only the last counts.
    const counted = [...new Map(passes.map((step) => [retries.has(step.parent) ? -step.parent : step.number, step])).values()];
    const telling =
      counted.find(({ status }) => status === "running") ?? counted.find(({ status }) => status === "failed") ?? counted.at(-1);
    if (telling)
      progress.set(name, {
        status: telling.status,
        message: telling.message,
        passes: passes.length,
        rows: counted.reduce((sum, { rows }) => sum + rows, 0),
      });
  }
  return progress;
}
