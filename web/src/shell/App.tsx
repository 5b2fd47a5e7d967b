import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { Redirect, useLocation } from "wouter";
import { SESSION } from "../api/cache";
import { type Api, api, call, hasStatus } from "../api/client";
import { useFileChanges, useProject } from "../api/queries";
import { Failure, Loading } from "../ui/States";
import { useStored } from "../ui/stored";
import { Toasts } from "../ui/toast";
import { useParameter } from "./addresses";
import { Pages } from "./Pages";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { ROLES, type Session, SessionContext } from "./session";

/** The server shows the page at this address if the link is used up. */
const SIGN_IN_LINK = "/api/v1/login/link";

export function App() {
  const [path] = useLocation();
  const [next] = useParameter("next");
  const session = useQuery({
    queryKey: SESSION,
    queryFn: () => call(api.GET("/api/v1/me")).catch((error: unknown) => (hasStatus(error, 401) ? null : Promise.reject(error))),
    staleTime: Infinity,
  });
  if (session.data === undefined) return session.error ? <Failure error={session.error} retry={session.refetch} /> : <Loading />;
  if (session.data === null) return <SignIn usedLink={path === SIGN_IN_LINK} />;
  if (path === SIGN_IN_LINK) return <Redirect to={/^\/[^/\\]/.test(next) ? next : "/"} replace />;
  return <SignedIn me={session.data} />;
}

function SignedIn({ me }: { me: Api<"Me"> }) {
  useFileChanges();
  const { data: project, error, refetch } = useProject();
  const [chosen, choose] = useStored("environment", "");
  const [linked, setLinked] = useParameter("env");
  useEffect(() => {
    if (!linked) return;
    choose(linked);
    setLinked("");
  });
  const session = useMemo((): Session | undefined => {
    if (!project) return undefined;
    const names = project.environments.map(({ name }) => name);
    const environment = [linked, chosen].find((name) => names.includes(name)) ?? names[0] ?? "";
    const pinned = project.environments.find(({ name }) => name === environment)?.commit;
    return { me, project, environment, pinned, may: (role) => ROLES.indexOf(me.role) >= ROLES.indexOf(role) };
  }, [me, project, linked, chosen]);
  if (!session) return error ? <Failure error={error} retry={refetch} /> : <Loading />;
  return (
    <SessionContext value={session}>
      <Shell onEnvironment={choose} unreachable={hasStatus(error, 0)}>
        <Pages />
      </Shell>
      <Toasts />
    </SessionContext>
  );
}
