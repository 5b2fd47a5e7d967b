import type { Run } from "../../api/liveRun";

/** What launched a run, in a few words. */
export function launcherOf({ cause, launchedBy, schedule }: Run): string {
  if (cause === "command") return "Command line";
  if (cause === "queue") return `Queue ${launchedBy ?? ""}`;
  return launchedBy || (schedule ? `Schedule ${schedule}` : "API");
}
