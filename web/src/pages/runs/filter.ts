// The filters of the history. In the address they have the names that the API gives them.

import { useParameters } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { secondsIn } from "../schedules/when";

export const STATUSES = {
  failed: "Failed",
  running: "Running",
  queued: "Queued",
  success: "Succeeded",
  cancelled: "Cancelled",
  skipped: "Skipped",
};
export const KINDS = { job: "Jobs", sync: "Syncs", follow: "Continuous syncs" };

/** As the parameter `environment`, which is otherwise the top bar's. */
export const EVERY_ENVIRONMENT = "*";

export const keyIn = <Key extends string>(table: Record<Key, unknown>, text: string | null): Key | undefined =>
  Object.keys(table).find((key): key is Key => key === text);

export function useRunFilter() {
  const parameters = useParameters();
  const session = useSession();
  const text = (name: string) => parameters.get(name) || undefined;
  // A schedule has one environment, which need not be the top bar's.
  const environment = text("environment") ?? (text("schedule") ? EVERY_ENVIRONMENT : session.environment);
  return {
    job: text("job"),
    kind: keyIn(KINDS, parameters.get("kind")),
    status: keyIn(STATUSES, parameters.get("status")),
    schedule: text("schedule"),
    environment: environment === EVERY_ENVIRONMENT ? undefined : environment,
    since: text("since"),
    until: text("until"),
  };
}

export type RunFilter = ReturnType<typeof useRunFilter>;

export const isNarrowed = ({ environment: _, ...rest }: RunFilter): boolean => Object.values(rest).some(Boolean);

/** Reads a time, or how long ago it was, such as 24h. */
export function instantOf(text: string | undefined): string | undefined {
  const time = text && secondsIn(text) > 0 ? Date.now() - secondsIn(text) * 1000 : (text ?? "");
  return new Date(time).toJSON() ?? undefined;
}

/** The filter for a request that is made now. */
export const queryOf = (filter: RunFilter) => ({ ...filter, since: instantOf(filter.since), until: instantOf(filter.until) });
