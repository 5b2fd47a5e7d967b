// How a sync stands, in one word for the list and for its own page.

import {
  Activity,
  Ban,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleOff,
  CircleX,
  Clock,
  LoaderCircle,
  type LucideIcon,
  Pause,
  TriangleAlert,
} from "lucide-react";
import type { Api } from "../../api/client";
import { isGoingOn, type Run } from "../../api/liveRun";
import { useSchedules } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Badge, type Tone } from "../../ui/Badge";
import { count, duration } from "../../ui/format";
import { inWords, whenOf } from "../schedules/when";

export type Schedule = Api<"ScheduleStanding">;

export interface Signs {
  schedules: Schedule[];
  /** Newest first. */
  runs: Run[];
  /** How many tables have each status. */
  tables?: Record<string, number>;
  /** Whether it has ever written to its target, by whichever command. */
  started?: boolean;
  retrying?: boolean;
  /** The open ones. */
  alerts: Api<"Alert">[];
  /** Why its runs or its tables could not be looked at. */
  doubt?: string;
}

const lastStarted = (runs: Run[]) => runs.find(({ status }) => status !== "queued" && status !== "skipped");

/** The last run that has ended, if it failed and none is at work since. */
export function lastFailure(runs: Run[]): Run | undefined {
  const last = lastStarted(runs);
  return last?.status === "failed" ? last : undefined;
}

function stateOf({ schedules, runs, tables = {}, started, retrying, alerts, doubt }: Signs): [string, Tone, LucideIcon] {
  const running = runs.find(({ status }) => status === "running");
  const enabled = schedules.filter((schedule) => schedule.enabled);
  if (running && retrying) return ["Reconnecting", "bad", TriangleAlert];
  if (running && (tables.copying || tables["catching-up"])) return ["Copying", "info", LoaderCircle];
  if (running?.kind === "sync") return ["Running", "info", LoaderCircle];
  if (!running && enabled.length > 0 && enabled.every(({ paused }) => paused)) return ["Paused", "warn", Pause];
  if (!running && lastFailure(runs)) return ["Failed", "bad", CircleX];
  if (tables.stale) return [count(tables.stale, "stale table"), "warn", TriangleAlert];
  // A follower that fails over and over is running for a moment each time.
  if (running && alerts.some(({ kind }) => kind === "failure")) return ["Unsteady", "warn", TriangleAlert];
  if (doubt && (runs.length > 0 || started)) return ["Unknown", "warn", CircleHelp];
  if (running) return ["Streaming", "good", Activity];
  if (runs.some(isGoingOn)) return ["Queued", "plain", Clock];
  if (schedules.length > 0 && enabled.length === 0) return ["Disabled", "plain", CircleOff];
  if (lastStarted(runs)?.status === "cancelled") return ["Cancelled", "warn", Ban];
  return runs.length > 0 || started ? ["Idle", "plain", CircleCheck] : ["Not run yet", "plain", CircleDashed];
}

export function SyncState(signs: Signs) {
  const [title, tone, icon] = stateOf(signs);
  return (
    <Badge tone={tone} icon={icon} title={signs.doubt}>
      {title}
    </Badge>
  );
}

/** Gives the schedules that run a file in the chosen environment. */
export function useSchedulesOf(): (file: string) => Schedule[] {
  const { environment } = useSession();
  const { data } = useSchedules();
  return (file) => data?.schedules.filter((schedule) => schedule.file === file && schedule.environment === environment) ?? [];
}

export const timesOf = (schedules: Schedule[]): string => schedules.map((schedule) => inWords(whenOf(schedule))).join(", ");

export const lagInWords = ({ bytes, seconds }: Api<"Lag">): string => (bytes === 0 ? "Caught up" : duration(seconds));

const TABLE_STATES: Record<string, [string, Tone]> = {
  live: ["Live", "good"],
  copying: ["Copying", "info"],
  "catching-up": ["Catching up", "info"],
  stale: ["Stale", "bad"],
  dropped: ["Dropped", "plain"],
  ignored: ["Not adopted", "warn"],
};

export function TableState({ status }: { status: string }) {
  const [title, tone] = TABLE_STATES[status] ?? [status, "plain"];
  return <Badge tone={tone}>{title}</Badge>;
}
