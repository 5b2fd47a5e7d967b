// A run's steps as a tree, and what can be learnt from it.

import type { Step } from "../../api/liveRun";

export interface Tree {
  byNumber: Map<number, Step>;
  /** By the number of their parent, which is 0 at the top. */
  children: Map<number, Step[]>;
}

export function treeOf(steps: Step[]): Tree {
  const byNumber = new Map(steps.map((step) => [step.number, step]));
  return { byNumber, children: Map.groupBy(steps, ({ parent }) => (byNumber.has(parent) ? parent : 0)) };
}

/** The steps above one, from the top. */
export function ancestorsOf(tree: Tree, step: Step): Step[] {
  const parent = tree.byNumber.get(step.parent);
  return parent ? [...ancestorsOf(tree, parent), parent] : [];
}

/** The numbers of the steps that pass a test, and of all above them. */
export function pathsTo(tree: Tree, test: (step: Step) => boolean): Set<number> {
  const numbers = new Set<number>();
  for (const step of tree.byNumber.values()) {
    if (!test(step)) continue;
    for (let at: Step | undefined = step; at && !numbers.has(at.number); at = tree.byNumber.get(at.parent)) numbers.add(at.number);
  }
  return numbers;
}

/**
 * The innermost step of the failure that a message tells of. A job may get over other failures,
 * and an end-failure only repeats the error of the step that led to it.
 */
export function causeOf(tree: Tree, message = "", parent = 0): Step | undefined {
  const failed = tree.children.get(parent)?.filter(({ status }) => status === "failed") ?? [];
  const own = failed.filter(({ type }) => type !== "end-failure");
  const step = own.findLast((one) => one.message && message.includes(one.message)) ?? own.at(-1) ?? failed.at(-1);
  return step && (causeOf(tree, step.message, step.number) ?? step);
}

interface Row {
  step: Step;
  depth: number;
  /** Undefined for a step with none under it. */
  open?: boolean;
}

/** The rows that are to be seen, in order. */
export function rowsOf(tree: Tree, isOpen: (step: Step) => boolean, only?: Set<number>): Row[] {
  const rows: Row[] = [];
  const under = (parent: number) => tree.children.get(parent)?.filter(({ number }) => only?.has(number) ?? true) ?? [];
  const add = (steps: Step[], depth: number) => {
    for (const step of steps) {
      const children = under(step.number);
      const open = children.length > 0 ? isOpen(step) : undefined;
      rows.push({ step, depth, open });
      if (open) add(children, depth + 1);
    }
  };
  add(under(0), 0);
  return rows;
}

export const labelOf = ({ component, pass }: Step): string => (pass ? `${component} [${pass}]` : component);

/** In milliseconds since 1970. */
export type Span = readonly [start: number, end: number];

/** When a step worked. A skipped one did not, and a reused one did so in another run. */
export function spanOf({ status, started, seconds }: Step, now: number): Span | undefined {
  if (!started || status === "skipped") return undefined;
  const start = Date.parse(started);
  return [start, seconds === undefined ? Math.max(start, now) : start + seconds * 1000];
}

interface Cost {
  /** The slowest of the component's steps. */
  slowest: Step;
  times: number;
  seconds: number;
}

/** The time of each component, summed over its passes, the highest first. Calls and iterators only contain that of others. */
export function costsOf(tree: Tree): Cost[] {
  const costs = new Map<string, Cost>();
  for (const step of tree.byNumber.values()) {
    if (step.seconds === undefined || step.status === "skipped" || tree.children.has(step.number)) continue;
    const key = `${step.job}\n${step.component}`;
    const { slowest, times, seconds } = costs.get(key) ?? { slowest: step, times: 0, seconds: 0 };
    costs.set(key, { slowest: step.seconds > (slowest.seconds ?? 0) ? step : slowest, times: times + 1, seconds: seconds + step.seconds });
  }
  return [...costs.values()].sort((a, b) => b.seconds - a.seconds);
}
