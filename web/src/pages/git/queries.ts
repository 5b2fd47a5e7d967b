// All start with FILES, so that refreshFiles() renews them.

import { useQuery } from "@tanstack/react-query";
import { FILES } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { POLL_MS } from "../../api/queries";

export type Status = Api<"GitStatus">;

export const gitKey = (...parts: unknown[]) => [FILES, "git", ...parts];

export const readStatus = () => call(api.GET("/api/v1/git/status"));

export const readRemotes = () => call(api.GET("/api/v1/git/remotes"));

// What the git program does to .git is no change of a file, and so is seen only by polling.

export const useStatus = () => useQuery({ queryKey: gitKey("status"), queryFn: readStatus, refetchInterval: POLL_MS });

export const useRemotes = () => useQuery({ queryKey: gitKey("remotes"), queryFn: readRemotes, refetchInterval: 5 * POLL_MS });

export const useBranches = () =>
  useQuery({ queryKey: gitKey("branches"), queryFn: () => call(api.GET("/api/v1/git/branches")), refetchInterval: POLL_MS });

export const shortId = (commit: string): string => commit.slice(0, 7);

export const fullName = ({ remote, name }: Api<"Branch">): string => (remote ? `${remote}/${name}` : name);
