// The script that runs, or ran last. It is kept outside the page, so that a look at another page neither cancels nor forgets it.

import { useSyncExternalStore } from "react";
import { noteSignedOut, queryClient } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { WAREHOUSE } from "../../api/queries";
import { Store } from "../../ui/store";

export interface Script {
  sql: string;
  environment: string;
}

type Outcome =
  | { state: "running"; cancel: () => void }
  | { state: "done"; result: Api<"SqlResult"> }
  | { state: "failed"; error: unknown }
  | { state: "cancelled" };

export type Execution = { user: string; script: Script; started: number } & Outcome;

const latest = new Store<Execution | undefined>(undefined);

export function useExecution(user: string): Execution | undefined {
  const execution = useSyncExternalStore(latest.subscribe, latest.get);
  return execution?.user === user ? execution : undefined;
}

export const refreshWarehouse = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [WAREHOUSE] });

export async function execute(user: string, script: Script): Promise<void> {
  const begun = { user, script, started: Date.now() };
  const request = new AbortController();
  latest.set({ ...begun, state: "running", cancel: () => request.abort() });
  try {
    latest.set({ ...begun, state: "done", result: await call(api.POST("/api/v1/sql", { body: script, signal: request.signal })) });
  } catch (error) {
    noteSignedOut(error);
    latest.set(request.signal.aborted ? { ...begun, state: "cancelled" } : { ...begun, state: "failed", error });
  }
  await refreshWarehouse(); // a script that failed may have got halfway
}
