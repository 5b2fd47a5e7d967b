import type { Component, Job, Link, Palette, Spec, Trigger } from "./job";

/** A component as it is drawn: first the iterators and retries around it, outermost first, and then itself. */
export type Stack = [Component, ...Component[]];

/** A job with its specs, arranged for the questions that the canvas asks. */
export class Graph {
  readonly job: Job;
  readonly palette: Palette;
  readonly stacks: Stack[] = [];
  /** Those that are drawn as lines, which a wrapper's to its target is not. */
  readonly lines: Link[];
  private readonly byName: Map<string, Component>;
  private readonly specs: Map<string, Spec>;
  private readonly stackByName = new Map<string, Stack>();

  constructor(job: Job, palette: Palette) {
    this.job = job;
    this.palette = palette;
    this.byName = new Map(job.components.map((c) => [c.name, c]));
    this.specs = new Map(palette.components.filter(({ kind }) => kind === job.kind).map((spec) => [spec.type, spec]));
    const wraps = job.links.filter(({ on }) => on === "iterationTarget");
    const targets = new Map(wraps.map(({ from, to }) => [from, this.byName.get(to)]));
    const isWrapped = (c: Component) => wraps.some(({ to }) => to === c.name);
    // A faulty file may wrap in a circle, or wrap one component twice. Each is still drawn once.
    for (const root of job.components.toSorted((a, b) => Number(isWrapped(a)) - Number(isWrapped(b)))) {
      if (this.stackByName.has(root.name)) continue;
      const stack: Stack = [root];
      this.stackByName.set(root.name, stack);
      for (let inner = targets.get(root.name); inner && !this.stackByName.has(inner.name); inner = targets.get(inner.name)) {
        stack.push(inner);
        this.stackByName.set(inner.name, stack);
      }
      this.stacks.push(stack);
    }
    this.lines = job.links.filter(
      ({ from, to }) => this.byName.has(from) && this.byName.has(to) && this.stackOf(from) !== this.stackOf(to),
    );
  }

  get isOrchestration(): boolean {
    return this.job.kind === "orchestration";
  }

  component = (name: string | undefined): Component | undefined => (name === undefined ? undefined : this.byName.get(name));

  specOfType = (type: string): Spec | undefined => this.specs.get(type);

  spec = (name: string): Spec | undefined => this.specs.get(this.byName.get(name)?.spec ?? "");

  stackOf = (name: string): Stack | undefined => this.stackByName.get(name);

  /** The outermost wrapper, which has the links and the place of all in its stack. */
  rootOf = (name: string): string => this.stackOf(name)?.[0].name ?? name;

  /** The wrapper in a component's stack that has no target yet. */
  emptyWrapper(name: string): string | undefined {
    const innermost = this.stackOf(name)?.at(-1)?.name;
    return innermost !== undefined && this.spec(innermost)?.wraps ? innermost : undefined;
  }

  sourcesOf = (name: string): string[] => this.job.links.filter(({ to }) => to === name).map(({ from }) => from);

  /** Those from which links lead to a component, by any number of steps. */
  upstreamOf(name: string): Set<string> {
    const found = new Set(this.sourcesOf(name));
    for (const earlier of found) for (const source of this.sourcesOf(earlier)) found.add(source);
    return found;
  }

  /** The kinds of link that can start at a component, from the top connector down. */
  connectorsOf(name: string): Trigger[] {
    const spec = this.spec(name);
    if (!this.isOrchestration) return spec?.writes ? [] : ["source"];
    if (spec?.type.startsWith("end-")) return [];
    if (spec?.branches) return ["true", "false", "failure"];
    return ["start", "and", "or"].includes(spec?.type ?? "") ? ["unconditional"] : ["success", "unconditional", "failure"];
  }

  takesLinks = (spec: Spec | undefined): boolean => (this.isOrchestration ? spec?.type !== "start" : spec?.inputs !== "none");

  /** The name, or the name with the first number that makes it free. */
  freeName(wanted: string, alsoTaken: string[] = []): string {
    const taken = new Set([...this.byName.keys(), ...alsoTaken].map((name) => name.toLowerCase())); // the warehouse may not tell cases apart
    let name = wanted;
    for (let n = 2; taken.has(name.toLowerCase()); n++) name = `${wanted.replace(/ \d+$/, "")} ${n}`;
    return name;
  }
}
