import type { Step } from "../../api/liveRun";

/** A run's steps under those that called them, each with its error and SQL. */
export function StepTree(_: { steps: Step[] }) {
  return null;
}
