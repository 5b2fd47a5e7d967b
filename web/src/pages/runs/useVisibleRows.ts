import { useCallback, useLayoutEffect, useRef, useState } from "react";

const SPARE_ROWS = 12;

/** Tells which rows of one height are in sight in a scrolling frame, so that only those need be drawn. */
export function useVisibleRows(rowHeight: number) {
  const frame = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const [fitting, setFitting] = useState(0);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const measure = () => {
      setFirst(Math.floor(element.scrollTop / rowHeight));
      setFitting(Math.ceil(element.clientHeight / rowHeight));
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    element.addEventListener("scroll", measure);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [rowHeight]);
  /** Scrolls to a row: by as little as it takes if that is near, and else so that it stands in the middle. */
  const reveal = useCallback(
    (index: number) => {
      const element = frame.current;
      if (!element) return;
      const top = index * rowHeight;
      const least = Math.max(Math.min(element.scrollTop, top), top + rowHeight - element.clientHeight);
      element.scrollTop = Math.abs(least - element.scrollTop) <= 2 * rowHeight ? least : top - (element.clientHeight - rowHeight) / 2;
    },
    [rowHeight],
  );
  return { frame, from: Math.max(0, first - SPARE_ROWS), to: first + fitting + SPARE_ROWS, fitting, reveal };
}
