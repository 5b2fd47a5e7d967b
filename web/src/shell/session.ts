import { createContext, use } from "react";
import type { Api } from "../api/client";

export type Role = Api<"Me">["role"];

export const ROLES: Role[] = ["viewer", "runner", "editor", "admin"];

export interface Session {
  me: Api<"Me">;
  project: Api<"ProjectSummary">;
  /** The one chosen in the top bar. */
  environment: string;
  /** The commit that it runs in place of the files, if it is pinned. */
  pinned?: string;
  /** Whether the user has a role, or one above it. Offer nothing that they may not do. */
  may: (role: Role) => boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession is for pages behind the sign-in");
  return session;
}
