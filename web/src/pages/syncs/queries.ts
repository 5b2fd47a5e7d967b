import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FILES } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { isGoingOn, type Run } from "../../api/liveRun";
import { POLL_MS } from "../../api/queries";
import { useSession } from "../../shell/session";

export type Sync = Api<"Runnable">;
export type Definition = Api<"SyncDefinition">;
export type Status = Api<"Status">;

/** Starts the key of each query about how syncs stand. */
export const SYNC = "sync";

const MOST_RUNNING = 200;

/** The parameters that name a sync. */
export const at = (sync: string, environment: string) => ({ path: { sync }, query: { environment } });

export function useSyncs() {
  const { environment, pinned } = useSession();
  return useQuery({
    queryKey: [FILES, "syncs", environment, pinned],
    queryFn: () => call(api.GET("/api/v1/syncs", { params: { query: { environment } } })),
  });
}

/** The latest runs, newest first: those of one file, or of all. One that is still running is among them however old it is. */
export const runsQuery = (environment: string, limit: number, job?: string) => ({
  queryKey: [SYNC, "runs", environment, job, limit],
  queryFn: async () => {
    const read = async (filter: { limit: number; status?: "running" }) =>
      (await call(api.GET("/api/v1/runs", { params: { query: { environment, job, ...filter } } }))).runs;
    const latest = await read({ limit });
    const oldest = latest[limit - 1];
    if (!oldest) return latest;
    return [...latest, ...(await read({ limit: MOST_RUNNING, status: "running" })).filter(({ id }) => id < oldest.id)];
  },
});

/** The API leaves the type of a report open. A sync's is its result. */
const isResult = (report: unknown): report is Api<"Result"> => typeof report === "object" && report !== null && "tables" in report;

export const reportOf = ({ report }: Run): Api<"Result"> | undefined => (isResult(report) ? report : undefined);

/** What a run has counted. That may be long, so it is read again only when it can have changed. */
export function useReport(run: Run | undefined): Api<"Result"> | undefined {
  const { data } = useQuery({
    queryKey: [SYNC, "report", run?.id, run?.status],
    queryFn: () => call(api.GET("/api/v1/runs/{id}", { params: { path: { id: run?.id ?? 0 }, query: { limit: 1 } } })),
    enabled: !!run,
    staleTime: Infinity,
    refetchInterval: run && isGoingOn(run) ? POLL_MS : false,
    placeholderData: keepPreviousData,
  });
  return data && data.id === run?.id ? reportOf(data) : undefined;
}

/** Asking wakes the warehouse and the source, so a sync that rests is asked only when a run has ended. */
export function useStatus(file: string, runs: Run[] | undefined) {
  const { environment } = useSession();
  return useQuery({
    queryKey: [SYNC, "status", environment, file, runs?.find((run) => !isGoingOn(run))?.id],
    queryFn: () => call(api.GET("/api/v1/syncs/{sync}/status", { params: at(file, environment) })),
    enabled: !!runs,
    refetchInterval: ({ state }) => (runs?.some(isGoingOn) || state.error ? POLL_MS : false),
    placeholderData: keepPreviousData,
  });
}

/** Gives each scheduled sync's last sample, by its file. */
export function useSamples(): (file: string) => Api<"SyncSample"> | undefined {
  const { environment } = useSession();
  const { data } = useQuery({
    queryKey: [SYNC, "overview"],
    queryFn: () => call(api.GET("/api/v1/sync-overview")),
    refetchInterval: POLL_MS,
  });
  return (file) => data?.syncs.find((one) => one.file === file && one.environment === environment)?.sample;
}

/** Gives the open alerts of a file. */
export function useOpenAlerts(): (file: string) => Api<"Alert">[] {
  const { environment } = useSession();
  const { data } = useQuery({
    queryKey: ["alerts", "of syncs"],
    queryFn: () => call(api.GET("/api/v1/alerts", { params: { query: { state: "open", limit: 1000 } } })),
    refetchInterval: POLL_MS,
  });
  return (file) => data?.alerts.filter((alert) => alert.file === file && alert.environment === environment) ?? [];
}

/** Checks a definition that is not saved. */
export const checkDraft = (sync: string, body: Definition, query: { environment: string; agent?: string }): Promise<Api<"Plan">> =>
  call(api.POST("/api/v1/syncs/{sync}/check", { params: { path: { sync }, query }, body }));
