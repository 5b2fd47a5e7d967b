import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { queryClient } from "./cache";
import { type Api, api, call } from "./client";
import { useEvents } from "./events";
import { WAREHOUSE } from "./queries";

export type Run = Api<"RunView">;
export type Step = Api<"StepView">;

export const isGoingOn = (run: Pick<Run, "status">): boolean => run.status === "queued" || run.status === "running";

interface Heard {
  id?: number;
  run?: Run;
  steps: Step[];
  lines: Api<"Line">[];
}

export interface LiveRun extends Omit<Heard, "id"> {
  error: Error | null;
  /** Whether the steps and lines from before the page was opened have all come. */
  caughtUp: boolean;
}

const NOTHING: Heard = { steps: [], lines: [] };

/** Events come in bursts, and are drawn this often. */
const DRAW_MS = 60;

/** A run with its steps and log, kept up to date until it has ended. */
export function useLiveRun(id: number | undefined): LiveRun {
  // An event stream cannot tell why it was refused.
  const first = useQuery({
    queryKey: ["run", id],
    queryFn: () => call(api.GET("/api/v1/runs/{id}", { params: { path: { id: id ?? 0 }, query: { limit: 1 } } })),
    enabled: id !== undefined,
    gcTime: 0,
  });
  const [heard, setHeard] = useState(NOTHING);
  const gathered = useRef({
    id,
    run: undefined as Run | undefined,
    steps: new Map<number, Step>(),
    lines: new Map<number, Api<"Line">>(),
    due: false,
  });
  const gather = (add: (into: typeof gathered.current) => void) => {
    if (gathered.current.id !== id) gathered.current = { id, run: undefined, steps: new Map(), lines: new Map(), due: false };
    const all = gathered.current;
    add(all);
    if (all.due) return;
    all.due = true;
    window.setTimeout(() => {
      all.due = false;
      if (all !== gathered.current) return;
      setHeard({ id, run: all.run, steps: [...all.steps.values()].sort((a, b) => a.number - b.number), lines: [...all.lines.values()] });
    }, DRAW_MS);
  };
  useEvents<{ run: Run; step: Step; log: Api<"Line"> }>(first.data && `/api/v1/runs/${id}/events`, {
    step: (step) => gather((all) => all.steps.set(step.number, step)),
    log: (line) => gather((all) => all.lines.set(line.id, line)),
    run: (run) =>
      gather((all) => {
        all.run = run;
        if (!isGoingOn(run)) void queryClient.invalidateQueries({ queryKey: [WAREHOUSE] });
      }),
  });
  const { run, steps, lines } = heard.id === id ? heard : NOTHING;
  return { run: run ?? first.data, steps, lines, error: first.error, caughtUp: !!run };
}

export const launch = (body: Api<"NewRun">): Promise<Run> => call(api.POST("/api/v1/runs", { body }));

export const cancelRun = (id: number): Promise<Run> => call(api.POST("/api/v1/runs/{id}/cancel", { params: { path: { id } } }));

export const resumeRun = (id: number): Promise<Run> => call(api.POST("/api/v1/runs/{id}/resume", { params: { path: { id } }, body: {} }));
