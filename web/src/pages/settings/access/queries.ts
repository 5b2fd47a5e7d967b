import { useQuery } from "@tanstack/react-query";
import { queryClient } from "../../../api/cache";
import { api, call } from "../../../api/client";

/** Needs an admin. */
export const useUsers = (enabled = true) => useQuery({ queryKey: ["users"], queryFn: () => call(api.GET("/api/v1/users")), enabled });

export const refresh = (list: "users" | "tokens" | "agents"): Promise<void> => queryClient.invalidateQueries({ queryKey: [list] });
