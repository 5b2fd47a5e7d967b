import "./TimeChart.css";
import { type RefCallback, useCallback, useState } from "react";
import { dateTime } from "../../../ui/format";

export interface Scale {
  /** The distances that its grid lines may have, in rising order. */
  steps: number[];
  tick: (value: number) => string;
  exact: (value: number) => string;
}

/** One for each time. Where nothing was measured there is none, which is not zero. */
type Values = (number | undefined)[];

interface Props {
  title: string;
  shape: "line" | "bars";
  /** When each slot begins, evenly spaced. */
  times: number[];
  series: { name: string; values: Values }[];
  scale: Scale;
}

const [HEIGHT, LEFT, TOP, BOTTOM] = [132, 46, 12, 110];
const DAY = { day: "numeric", month: "short" } as const;
const GRID_LINES = 3;
const LABEL_WIDTH = 64;
const LABEL_MINUTES = [10, 20, 30, 180, 360, 720, 1440, 2880, 7200, 14400];

/** The slots that get a label: those that begin a round stretch of the browser's clock. */
function labelsOf(times: number[], width: number): [slot: number, text: string][] {
  const slotMinutes = ((times[1] ?? 0) - (times[0] ?? 0)) / 60_000;
  const apart = LABEL_MINUTES.find((minutes) => minutes / slotMinutes >= (LABEL_WIDTH * times.length) / width) ?? Infinity;
  return times.flatMap((time, slot) => {
    const date = new Date(time);
    if ((time / 60_000 - date.getTimezoneOffset()) % apart >= slotMinutes) return [];
    return [[slot, apart >= 1440 ? date.toLocaleDateString("en-GB", DAY) : dateTime(time).slice(11, 16)]];
  });
}

function useWidth(): [RefCallback<HTMLElement>, number] {
  const [width, setWidth] = useState(400);
  const watch = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [watch, width];
}

/** A small chart. The pointer or the arrow keys choose a slot, whose values then stand above it. */
export function TimeChart({ title, shape, times, series, scale }: Props) {
  const [watch, width] = useWidth();
  const [pointed, setPointed] = useState<number>();
  const last = times.length - 1;
  const newest = times.findLastIndex((_, slot) => series.some(({ values }) => values[slot] !== undefined));
  const slot = Math.min(pointed ?? (newest < 0 ? last : newest), last);
  const point = (next: number) => setPointed(Math.max(0, Math.min(last, next)));

  const highest = Math.max(...series.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const step = scale.steps.find((one) => one * GRID_LINES >= highest) ?? highest;
  const grid = Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, line) => line * step);
  const slotWidth = Math.max(width - LEFT, 1) / times.length;
  const x = (at: number) => LEFT + (at + 0.5) * slotWidth;
  const y = (value: number) => BOTTOM - (value / Math.max(...grid)) * (BOTTOM - TOP);
  const bar = slotWidth < 4 ? slotWidth : slotWidth * 0.7;
  const path = (values: Values, piece: (value: number, at: number) => string) =>
    values.map((value, at) => (value === undefined ? "" : piece(value, at))).join("");
  const isAlone = (values: Values, at: number) => values[at - 1] === undefined && values[at + 1] === undefined;

  const when = new Date(times[slot] ?? 0).toLocaleString("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
  const readings = series.map(({ name, values }) => {
    const value = values[slot];
    return `${name} ${value === undefined ? "–" : scale.exact(value)}`;
  });
  const order = (index: number) => (index === series.length - 1 ? "last" : "");
  return (
    <figure className="chart">
      <figcaption className="row">
        <h3 className="grow truncate">{title}</h3>
        <span className="muted">{when}</span>
        {readings.map((reading, index) => (
          <span key={series[index]?.name} className="chart-key" data-series={order(index)}>
            {reading}
          </span>
        ))}
      </figcaption>
      <div
        ref={watch}
        className="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={slot}
        aria-valuetext={`${when}: ${readings.join(", ")}`}
        onPointerMove={(event) => point(Math.floor((event.clientX - event.currentTarget.getBoundingClientRect().left - LEFT) / slotWidth))}
        onPointerLeave={() => setPointed(undefined)}
        onBlur={() => setPointed(undefined)}
        onKeyDown={(event) => {
          const next = { ArrowLeft: slot - 1, ArrowRight: slot + 1, Home: 0, End: last }[event.key];
          if (next === undefined) return;
          event.preventDefault();
          point(next);
        }}
      >
        <svg height={HEIGHT} aria-hidden="true">
          {pointed !== undefined && (
            <rect
              className="chart-slot"
              x={x(slot) - Math.max(slotWidth, 4) / 2}
              y={TOP}
              width={Math.max(slotWidth, 4)}
              height={BOTTOM - TOP}
            />
          )}
          {grid.map((value) => (
            <g key={value}>
              <line className="chart-grid" x1={LEFT} x2={width} y1={y(value)} y2={y(value)} />
              <text x={LEFT - 8} y={y(value) + 4} textAnchor="end">
                {scale.tick(value)}
              </text>
            </g>
          ))}
          {labelsOf(times, width - LEFT).map(([at, text]) => (
            <text key={at} x={Math.min(x(at), width - 14)} y={HEIGHT - 4} textAnchor="middle">
              {text}
            </text>
          ))}
          {newest < 0 && (
            <text x={(LEFT + width) / 2} y={(TOP + BOTTOM) / 2} textAnchor="middle">
              No samples in this time
            </text>
          )}
          {series.map(({ name, values }, index) => (
            <g key={name} data-series={order(index)}>
              {shape === "bars" ? (
                <path
                  className="chart-bars"
                  d={path(values, (value, at) =>
                    value ? `M${x(at) - bar / 2},${BOTTOM}V${Math.min(y(value), BOTTOM - 1)}h${bar}V${BOTTOM}z` : "",
                  )}
                />
              ) : (
                <>
                  <path
                    className="chart-line"
                    d={path(values, (value, at) => `${values[at - 1] === undefined ? "M" : "L"}${x(at)},${y(value)}`)}
                  />
                  <path
                    className="chart-dots"
                    d={path(values, (value, at) => (at === slot || isAlone(values, at) ? `M${x(at)},${y(value)}h0` : ""))}
                  />
                </>
              )}
            </g>
          ))}
        </svg>
      </div>
    </figure>
  );
}
