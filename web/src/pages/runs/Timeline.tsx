import "./Timeline.css";
import { ZoomIn, ZoomOut } from "lucide-react";
import { useMemo, useState } from "react";
import type { Step } from "../../api/liveRun";
import { Button } from "../../ui/Button";
import { duration, number } from "../../ui/format";
import { useNow } from "../../ui/Time";
import { Elapsed } from "./Elapsed";
import { StepRows } from "./StepRows";
import { costsOf, type Span, spanOf, type Tree, treeOf } from "./steps";

const ROUND_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((s) => s * 1000)];
const MOST_TICKS = 6;

/** More would push the branches beside an iterator out of sight. */
const MOST_PASSES = 12;

/** Round times from 0 on, in milliseconds. */
function ticksFor(length: number): number[] {
  const step = ROUND_MS.find((ms) => length / ms <= MOST_TICKS) ?? Math.ceil(length / MOST_TICKS / 3_600_000) * 3_600_000;
  return Array.from({ length: Math.ceil(length / step) }, (_, i) => i * step);
}

const tickLabel = (ms: number) => (ms === 0 ? "0" : duration(ms / 1000).replace(/\.0(?= s)| 0 (s|min|h)$/, ""));

function extentOf(steps: Step[], now: number): Span {
  let [first, last] = [Infinity, 0];
  for (const step of steps) {
    const [start, end] = spanOf(step, now) ?? [first, last];
    [first, last] = [Math.min(first, start), Math.max(last, end)];
  }
  return last > 0 ? [first, last] : [0, 0];
}

interface Props {
  steps: Step[];
  filter?: (step: Step) => boolean;
  selected: number;
  onSelect: (step: Step) => void;
}

/** Each step as a bar on one axis of time, so that what waited and what ran side by side can be seen. */
export function Timeline({ steps, filter, selected, onSelect }: Props) {
  const tree = useMemo(() => treeOf(steps), [steps]);
  const now = useNow(1000);
  const [zoomed, setZoomed] = useState<number>();
  const [shown, frame] = [tree.byNumber.get(selected), tree.byNumber.get(zoomed ?? 0)];
  const [from, until] = (frame && spanOf(frame, now)) ?? extentOf(steps, now);
  const length = Math.max(until - from, 1);
  const percent = (ms: number) => `${(100 * ms) / length}%`;
  const ticks = ticksFor(length);
  const bar = (step: Step) => {
    const span = spanOf(step, now);
    if (!span || span[1] < from || span[0] > until) return null;
    const [start, end] = [Math.max(span[0], from), Math.min(span[1], until)];
    return (
      <span
        className="timeline-bar"
        data-status={step.status}
        data-outer={tree.children.has(step.number) || undefined}
        style={{ left: percent(start - from), width: percent(end - start) }}
        title={`From ${duration((start - from) / 1000)} to ${duration((end - from) / 1000)}`}
      />
    );
  };
  return (
    <div className="timeline">
      <div className="timeline-chart">
        <div className="timeline-axis">
          <div className="row step-name">
            <Button
              kind="quiet"
              small
              icon={ZoomIn}
              disabled={!shown || shown === frame || !spanOf(shown, now)}
              onClick={() => setZoomed(selected)}
            >
              Zoom to step
            </Button>
            {frame && (
              <Button kind="quiet" small icon={ZoomOut} onClick={() => setZoomed(undefined)}>
                Whole run
              </Button>
            )}
          </div>
          <div className="timeline-track" aria-hidden>
            {ticks.map((ms) => (
              <span key={ms} style={{ left: percent(ms) }}>
                {ms < 0.95 * length && tickLabel(ms)}
              </span>
            ))}
          </div>
          <span className="step-figure" />
        </div>
        <StepRows label="Timeline" tree={tree} filter={filter} mostChildren={MOST_PASSES} selected={shown} onSelect={onSelect}>
          {(step) => (
            <>
              <span className="timeline-track" style={{ backgroundSize: percent(ticks[1] ?? length) }}>
                {bar(step)}
              </span>
              <span className="step-figure">{step.reused ? "reused" : <Elapsed of={step} />}</span>
            </>
          )}
        </StepRows>
      </div>
      <Slowest tree={tree} onSelect={onSelect} />
    </div>
  );
}

const MOST_SLOWEST = 15;

function Slowest({ tree, onSelect }: { tree: Tree; onSelect: (step: Step) => void }) {
  const costs = useMemo(() => costsOf(tree).slice(0, MOST_SLOWEST), [tree]);
  return (
    <section className="timeline-slowest" aria-label="Slowest steps">
      <h3>Slowest steps</h3>
      {costs.length === 0 && <p className="muted">None has finished.</p>}
      {costs.map(({ slowest, times, seconds }) => (
        <button key={slowest.number} type="button" title={`${slowest.component} in ${slowest.job}`} onClick={() => onSelect(slowest)}>
          <span className="row">
            <span className="truncate">{slowest.component}</span>
            <span className="muted small nowrap timeline-times">{times > 1 && `× ${number(times)}`}</span>
            <span className="small nowrap">{duration(seconds)}</span>
          </span>
          <span className="timeline-share" style={{ width: `${(100 * seconds) / (costs[0]?.seconds || 1)}%` }} />
        </button>
      ))}
    </section>
  );
}
