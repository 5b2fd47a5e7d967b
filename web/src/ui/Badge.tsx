import "./Badge.css";
import { Ban, CircleCheck, CircleMinus, CircleX, Clock, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { NoticeTone } from "./Notice";

export type Tone = NoticeTone | "plain";

export function Badge({
  tone = "plain",
  icon: Icon,
  title,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}) {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {Icon && <Icon className={Icon === LoaderCircle ? "spin" : undefined} />}
      {children}
    </span>
  );
}

const statuses: Record<string, [Tone, LucideIcon, string]> = {
  queued: ["plain", Clock, "Queued"],
  running: ["info", LoaderCircle, "Running"],
  success: ["good", CircleCheck, "Succeeded"],
  failed: ["bad", CircleX, "Failed"],
  cancelled: ["warn", Ban, "Cancelled"],
  skipped: ["plain", CircleMinus, "Skipped"],
};

/** The status of a run or a step, with the given text in place of its name. */
export function RunStatus({ status, children }: { status: string; children?: ReactNode }) {
  const [tone, icon, name] = statuses[status] ?? ["plain", undefined, status];
  return (
    <Badge tone={tone} icon={icon} title={children ? name : undefined}>
      {children ?? name}
    </Badge>
  );
}

/** The same as an icon alone, for dense lists. */
export function StatusIcon({ status }: { status: string }) {
  const [tone, Icon, name] = statuses[status] ?? ["plain", CircleMinus, status];
  return (
    <span className="status-icon" data-tone={tone} role="img" aria-label={name} title={name}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
    </span>
  );
}
