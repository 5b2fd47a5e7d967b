import "./Notice.css";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "./format";

const icons = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export type NoticeTone = keyof typeof icons;

/** A message within the page. */
export function Notice({ tone = "info", actions, children }: { tone?: NoticeTone; actions?: ReactNode; children: ReactNode }) {
  const Icon = icons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow prose">{children}</div>
      {actions && <div className="row notice-actions">{actions}</div>}
    </div>
  );
}

/** Shows nothing while there is no error. */
export function ErrorNotice({ error, actions }: { error: unknown; actions?: ReactNode }) {
  if (!error) return null;
  return (
    <Notice tone="bad" actions={actions}>
      {messageOf(error)}
    </Notice>
  );
}
