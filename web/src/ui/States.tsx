import "./States.css";
import { CircleAlert, LoaderCircle, Lock, type LucideIcon, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/client";
import { Button } from "./Button";
import { messageOf } from "./format";
import { Notice } from "./Notice";

/** What stands in for content that is not there: what it would be, and how to get some. */
export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      {Icon && <Icon className="state-icon" />}
      <h2>{title}</h2>
      {children && <p className="muted prose">{children}</p>}
      {action && <div className="row state-action">{action}</div>}
    </div>
  );
}

export const NeedsRole = ({ least }: { least: string }) => <Empty icon={Lock} title={`This page needs the role ${least}`} />;

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="state state-loading muted" role="status">
      <LoaderCircle className="spin" />
      {children}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const title = hasStatus(error, 404) ? "Not found" : hasStatus(error, 403) ? "Not allowed" : "That did not work";
  const again = retry && !hasStatus(error, 403, 404) && (
    <Button icon={RotateCw} onClick={retry}>
      Try again
    </Button>
  );
  return (
    <div className="state-failure" role="alert">
      <Empty icon={CircleAlert} title={title} action={again}>
        {messageOf(error)}
      </Empty>
    </div>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's answer, or that it is loading, or why it failed. An answer that could not be refreshed says so. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) {
    return query.error ? <Failure error={query.error} retry={() => query.refetch()} /> : <Loading />;
  }
  return (
    <>
      {query.error && <Notice tone="warn">This may be out of date. {messageOf(query.error)}</Notice>}
      {children(query.data)}
    </>
  );
}
