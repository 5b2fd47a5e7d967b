import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { hasStatus } from "./client";

/** Starts the key of each query whose answer comes from the project's files. A change on the disk refreshes them all. */
export const FILES = "files";

export const SESSION = ["session"];

/** Any refusal for want of a login leads to the sign-in form. */
export function noteSignedOut(error: unknown): void {
  if (hasStatus(error, 401)) {
    queryClient.setQueryData(SESSION, null);
  }
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noteSignedOut }),
  mutationCache: new MutationCache({ onError: noteSignedOut }),
  defaultOptions: {
    // The server may be on this machine, so it does not matter whether the browser is online.
    queries: { networkMode: "always", refetchOnWindowFocus: false, retry: (failures, error) => failures < 2 && hasStatus(error, 0, 503) },
    mutations: { networkMode: "always" },
  },
});

export const refreshFiles = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [FILES] });
