import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type Api, api, call } from "../../../api/client";
import { POLL_MS } from "../../../api/queries";
import { useParameter } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { type Option, Select } from "../../../ui/Field";
import { duration, number } from "../../../ui/format";
import { Card } from "../../../ui/Page";
import { Loaded } from "../../../ui/States";
import { SYNC } from "../queries";
import { type Scale, TimeChart } from "./TimeChart";

const STEP_MS = { minute: 60_000, hour: 3_600_000 };

const DAY = { id: "", title: "Last 24 hours", step: "hour", slots: 24 } as const;
const RANGES = [
  { id: "hour", title: "Last hour", step: "minute", slots: 60 },
  DAY,
  { id: "week", title: "Last 7 days", step: "hour", slots: 7 * 24 },
  { id: "month", title: "Last 30 days", step: "hour", slots: 30 * 24 },
] as const;

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const ROUND = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();
const ROWS: Scale = { steps: ROUND, tick: compact.format, exact: number };

const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
] as const;
const SECONDS: Scale = {
  steps: [1, 2, 5, 10, 20, 60, 120, 300, 600, 1200, 3600, 7200, 21600, ...ROUND.map((days) => days * 86400)],
  tick: (seconds) => {
    const [length, unit] = UNITS.find(([length]) => seconds >= length && seconds % length === 0) ?? [1, "s"];
    return `${seconds / length} ${unit}`;
  },
  exact: (seconds) => (seconds === 0 ? "none" : duration(seconds)),
};

/** Lag and rows over time, from the samples that a server takes of a sync with a schedule. */
export function Charts({ file, hasLog }: { file: string; hasLog: boolean }) {
  const { environment } = useSession();
  const [asked, setRange] = useParameter("range");
  const range = RANGES.find(({ id }) => id === asked) ?? DAY;
  const query = useQuery({
    queryKey: [SYNC, "series", environment, file, range.id],
    queryFn: async () => {
      const { step, slots } = range;
      const first = (Math.floor(Date.now() / STEP_MS[step]) - slots + 1) * STEP_MS[step];
      const params = { path: { sync: file }, query: { environment, step, since: new Date(first).toISOString() } };
      const { points } = await call(api.GET("/api/v1/syncs/{sync}/series", { params }));
      const byTime = new Map(points.map((point) => [Date.parse(point.at), point]));
      const times = Array.from({ length: slots }, (_, slot) => first + slot * STEP_MS[step]);
      return { step, times, points: times.map((time) => byTime.get(time)) };
    },
    refetchInterval: 5 * POLL_MS,
    placeholderData: keepPreviousData,
  });
  const ranges = (
    <Select aria-label="Time range" options={RANGES.map(({ id, title }): Option => [id, title])} value={range.id} onChange={setRange} />
  );
  return (
    <Card title="Over time" actions={ranges}>
      <Loaded query={query}>
        {({ step, times, points }) => {
          const series = (name: string, of: Exclude<keyof Api<"SeriesPoint">, "at">) => ({
            name,
            values: points.map((point) => point?.[of]),
          });
          return (
            <div className="columns sync-charts">
              {hasLog && <TimeChart title="Lag" shape="line" times={times} scale={SECONDS} series={[series("Highest", "lagSeconds")]} />}
              <TimeChart
                title={`Rows per ${step}`}
                shape="bars"
                times={times}
                scale={ROWS}
                series={[series("Emitted", "emitted"), series("Committed", "committed")]}
              />
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}
