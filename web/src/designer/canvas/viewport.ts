import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent } from "react";
import type { Point } from "../model/job";
import { PITCH, TILE } from "../model/layout";

/** Room is left for the names and frames, which lie outside the nodes' own bounds. */
export const FIT = { maxZoom: 1, padding: { x: "72px", y: "64px" } } as const;

/** Below this, names cannot be read. */
const LEGIBLE_ZOOM = 0.5;

/** The first view of a job: the whole of it, or its beginning if the whole would be too small to read. */
export function useOpening(): () => void {
  const flow = useReactFlow();
  return () => {
    const nodes = flow.getNodes();
    if (nodes.length === 0) return;
    const [all, { width, height }] = [flow.getNodesBounds(nodes), canvasBox()];
    const { x, y, zoom } = getViewportForBounds(all, width, height, LEGIBLE_ZOOM, FIT.maxZoom, FIT.padding);
    void flow.setViewport({ x: Math.max(x, 48 - all.x * zoom), y: Math.max(y, 48 - all.y * zoom), zoom });
  };
}

const canvasBox = () => document.querySelector(".canvas")?.getBoundingClientRect() ?? new DOMRect();

/** Gives the place of a component in the middle of what is shown. */
export function useMiddle(): () => Point {
  const flow = useReactFlow();
  return () => {
    const { x, y, width, height } = canvasBox();
    const centre = flow.screenToFlowPosition({ x: x + width / 2, y: y + height / 2 });
    return { x: centre.x - TILE / 2, y: centre.y - TILE / 2 };
  };
}

/** Gives a way to pan no further than is needed to show a component's place. */
export function useReveal(): (at: Point) => void {
  const flow = useReactFlow();
  return (at) => {
    const { width, height } = canvasBox();
    const { x, y, zoom } = flow.getViewport();
    const shift = (centre: number, room: number, margin: number) => Math.max(margin - centre, 0) + Math.min(room - margin - centre, 0);
    const dx = shift((at.x + TILE / 2) * zoom + x, width, (PITCH.x / 2) * zoom);
    const dy = shift((at.y + TILE / 2) * zoom + y, height, (PITCH.y / 2 + 16) * zoom);
    if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom }, { duration: 150 });
  };
}

/** When the canvas is resized, as by a panel, a job that was wholly in view stays so. Of any other, the given place does. */
export function useKeepInView(focus: Point | undefined): void {
  const flow = useReactFlow();
  const reveal = useReveal();
  const adjust = useEffectEvent((before: DOMRect, now: DOMRect) => {
    if (now.width === before.width && now.height === before.height) return;
    const { x, y, zoom } = flow.getViewport();
    const all = flow.getNodesBounds(flow.getNodes());
    const [left, top, right, bottom] = [
      all.x * zoom + x,
      all.y * zoom + y,
      (all.x + all.width) * zoom + x,
      (all.y + all.height) * zoom + y,
    ];
    const fitsIn = ({ width, height }: DOMRect, margin: number) =>
      left >= 0 && top >= 0 && right + margin <= width && bottom + margin <= height;
    if (fitsIn(now, TILE * zoom) && zoom >= FIT.maxZoom) return;
    if (fitsIn(before, 0)) requestAnimationFrame(() => flow.fitView(FIT));
    else if (focus) reveal(focus);
  });
  useEffect(() => {
    let before = canvasBox();
    const observer = new ResizeObserver(() => {
      const now = canvasBox();
      adjust(before, now);
      before = now;
    });
    observer.observe(document.querySelector(".canvas") ?? document.body);
    return () => observer.disconnect();
  }, []);
}
