// The queries that several pages share. One that a single page needs stands in that page's folder.

import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { FILES, refreshFiles } from "./cache";
import { type Api, api, call } from "./client";
import { useEvents } from "./events";

/** How often a list of things that change by themselves is read again. */
export const POLL_MS = 3000;

export const useProject = () =>
  useQuery({ queryKey: [FILES, "project"], queryFn: () => call(api.GET("/api/v1/project")), refetchInterval: 5 * POLL_MS });

export const useFiles = () => useQuery({ queryKey: [FILES, "tree"], queryFn: () => call(api.GET("/api/v1/files")), staleTime: Infinity });

export const isRunnable = ({ kind }: Api<"FileEntry">): boolean => kind === "orchestration" || kind === "transformation" || kind === "sync";

/** Needs an editor. */
export const useSettings = (enabled = true) =>
  useQuery({ queryKey: [FILES, "settings"], queryFn: () => call(api.GET("/api/v1/settings")), enabled });

/** Needs an editor. */
export const useSecrets = (environment: string, enabled = true) =>
  useQuery({
    queryKey: ["secrets", environment],
    queryFn: () => call(api.GET("/api/v1/secrets", { params: { query: { environment } } })),
    enabled,
  });

export const useAgents = () => useQuery({ queryKey: ["agents"], queryFn: () => call(api.GET("/api/v1/agents")), refetchInterval: POLL_MS });

export const useSchedules = () =>
  useQuery({ queryKey: [FILES, "schedules"], queryFn: () => call(api.GET("/api/v1/schedules")), refetchInterval: POLL_MS });

/** Starts the key of each query about the warehouse's tables, which a run or a statement may change. */
export const WAREHOUSE = "warehouse";

export const schemasQuery = (environment: string) => ({
  queryKey: [WAREHOUSE, environment],
  queryFn: () => call(api.GET("/api/v1/warehouse/schemas", { params: { query: { environment } } })),
});

export const tablesQuery = (environment: string, schema?: string) => ({
  queryKey: [WAREHOUSE, environment, schema ?? ""],
  queryFn: () => call(api.GET("/api/v1/warehouse/tables", { params: { query: { environment, schema } } })),
});

export const columnsQuery = (environment: string, schema: string | undefined, table: string) => ({
  queryKey: [WAREHOUSE, environment, schema ?? "", table],
  queryFn: () => call(api.GET("/api/v1/warehouse/columns", { params: { query: { environment, schema, table } } })),
});

/** Refreshes what was read from files whenever they change, and after each break in the connection. */
export function useFileChanges(): void {
  const timer = useRef<number>(undefined);
  const refresh = () => {
    window.clearTimeout(timer.current); // a checkout changes many at once
    timer.current = window.setTimeout(refreshFiles, 100);
  };
  useEvents<{ tree: Api<"FileTree">; file: Api<"FileEvent"> }>("/api/v1/file-events", { tree: refresh, file: refresh });
}
