import { BaseEdge, type ConnectionLineComponentProps, type EdgeProps } from "@xyflow/react";
import { memo, type ReactNode } from "react";
import type { Point, Trigger } from "../model/job";
import type { LinkEdge } from "./elements";

const ARROW = 7;

/** What tells a link's kind beside its colour. */
function Sign({ on }: { on: Trigger }) {
  if (on === "success" || on === "failure") {
    return (
      <>
        <circle r={7} />
        <path d={on === "success" ? "M-3 0l2 2.200 4-4.400" : "M-2.500-2.500l5 5m0-5l-5 5"} />
      </>
    );
  }
  if (on !== "true" && on !== "false") return null;
  return (
    <>
      <rect x={-18} y={-8} width={36} height={16} rx={8} />
      <text y={3.5}>{on}</text>
    </>
  );
}

/** An arrow that leaves to the right and arrives from the left. */
export function Arrow({ from, to, on, bend = 0 }: { from: Point; to: Point; on: Trigger; bend?: number }) {
  const end = to.x - ARROW;
  const pull = end > from.x ? Math.max((end - from.x) / 2, 24) : 60 + Math.sqrt(from.x - end) * 4;
  const lift = bend * 32;
  const path = `M${from.x} ${from.y}C${from.x + pull} ${from.y + lift} ${end - pull} ${to.y + lift} ${end} ${to.y}`;
  return (
    <g className="link" data-on={on}>
      <BaseEdge path={path} />
      <path className="link-tip" d={`M${to.x} ${to.y}l-${ARROW + 1} -4v8z`} />
      <g className="link-sign" transform={`translate(${(from.x + end) / 2} ${(from.y + to.y) / 2 + 0.75 * lift})`}>
        <Sign on={on} />
      </g>
    </g>
  );
}

export const LinkView = memo(
  ({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdge>): ReactNode =>
    data && <Arrow from={{ x: sourceX, y: sourceY }} to={{ x: targetX, y: targetY }} on={data.link.on} bend={data.bend} />,
);

/** The link that is being drawn. */
export function LinkInHand({ fromX, fromY, toX, toY, fromHandle }: ConnectionLineComponentProps) {
  return <Arrow from={{ x: fromX, y: fromY }} to={{ x: toX, y: toY }} on={fromHandle.id as Trigger} />;
}
