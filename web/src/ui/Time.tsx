import { useEffect, useState } from "react";
import { dateTime, fromNow } from "./format";

/** The present, renewed at an interval. */
export function useNow(everyMs: number): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = window.setInterval(() => setTicks((n) => n + 1), everyMs);
    return () => window.clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** An instant as a distance from now, and exactly in its tooltip. */
export function Ago({ time }: { time: string | undefined }) {
  const now = useNow(10_000);
  if (!time) return <span className="muted">–</span>;
  return (
    <time dateTime={time} title={dateTime(time)}>
      {fromNow(time, now)}
    </time>
  );
}
