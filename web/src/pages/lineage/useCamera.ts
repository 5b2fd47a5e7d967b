import { getViewportForBounds, useReactFlow, useViewportStore } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Box } from "./layout";

export const MIN_ZOOM = 0.05;
const READABLE_ZOOM = 0.75;
const MARGIN = 12;
/** Kept free at the left, for the buttons that zoom. */
const GUTTER = 30;

function boundsOf(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  return {
    x,
    y,
    width: Math.max(...boxes.map((box) => box.x + box.width)) - x,
    height: Math.max(...boxes.map((box) => box.y + box.height)) - y,
  };
}

/** The offset along one axis that centres all if it fits. Otherwise it shows the anchor, and no more blank than it must. */
function offset(room: number, start: number, length: number, anchorStart: number, anchorLength: number): number {
  if (length <= room - 2 * MARGIN) return (room - length) / 2 - start;
  const wanted = Math.max(MARGIN, (room - anchorLength) / 2) - anchorStart;
  return Math.min(MARGIN - start, Math.max(room - MARGIN - start - length, wanted));
}

/** Frames each new scene at a size that can be read, and again when the pane is resized, until the user moves the view. */
export function useCamera(scene: unknown, boxes: Box[], anchor: Box | undefined) {
  const flow = useReactFlow();
  const width = useViewportStore((state) => state.width);
  const height = useViewportStore((state) => state.height);
  const movedIn = useRef<unknown>(undefined);

  const frame = useEffectEvent(() => {
    const all = boundsOf(boxes);
    const { zoom } = getViewportForBounds(all, width - GUTTER, height, READABLE_ZOOM, 1, `${MARGIN}px`);
    const on = anchor ?? boxes.find((box) => box.y === all.y) ?? all;
    const x = GUTTER + offset(width - GUTTER, all.x * zoom, all.width * zoom, on.x * zoom, on.width * zoom);
    const y = offset(height, all.y * zoom, all.height * zoom, on.y * zoom, on.height * zoom);
    flow.setViewport({ x, y, zoom });
  });
  const isReady = flow.viewportInitialized;
  useEffect(() => {
    if (isReady && width > 0 && height > 0 && movedIn.current !== scene) frame();
  }, [scene, isReady, width, height]);

  const moving = (move: () => void) => () => {
    movedIn.current = scene;
    move();
  };
  return {
    zoomIn: moving(() => flow.zoomIn()),
    zoomOut: moving(() => flow.zoomOut()),
    showAll: moving(() => flow.setViewport(getViewportForBounds(boundsOf(boxes), width, height, MIN_ZOOM, 1, `${MARGIN}px`))),
    onMove: (byUser: unknown) => {
      if (byUser) movedIn.current = scene;
    },
    /** Brings what the keyboard has reached into view. */
    onFocus: ({ target, currentTarget }: React.FocusEvent<HTMLElement>) => {
      if (!target.matches(".lineage-card :focus-visible")) return;
      currentTarget.scrollTo(0, 0); // the browser has tried it by scrolling
      const [inner, outer] = [target.getBoundingClientRect(), currentTarget.getBoundingClientRect()];
      const { x, y, zoom } = flow.getViewport();
      const shift = (before: number, after: number) => Math.max(0, before + MARGIN) - Math.max(0, after + MARGIN);
      flow.setViewport({
        x: x + shift(outer.left - inner.left, inner.right - outer.right),
        y: y + shift(outer.top - inner.top, inner.bottom - outer.bottom),
        zoom,
      });
    },
  };
}
