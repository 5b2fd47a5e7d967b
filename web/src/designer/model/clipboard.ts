import type { Api } from "../../api/client";
import { recall, remember } from "../../ui/stored";
import type { Graph } from "./graph";
import { type Component, type Edit, type Job, type Link, type Point, redraft } from "./job";
import { type Places, snap } from "./layout";

/** Components with the links among them, and notes. It is kept in the browser's storage, so it crosses jobs and tabs. */
export interface Clipping {
  kind: Job["kind"];
  components: Component[];
  links: Link[];
  notes: Api<"Note">[];
}

const KEY = "clipboard";

export const putOnClipboard = (clipping: Clipping): boolean => remember(KEY, clipping);

export const onClipboard = (): Clipping | undefined => recall<Clipping>(KEY);

const writable = ({ name, type, position, skipped, parameters, other }: Component): Component => ({
  name,
  type,
  position,
  skipped,
  parameters,
  other,
});

export function clip(graph: Graph, places: Places, roots: string[], noteIds: string[]): Clipping {
  const components = roots
    .flatMap((root) => graph.stackOf(root)?.map((c) => ({ ...writable(c), position: places.get(root) })) ?? [])
    .filter(({ type }) => type !== "start");
  const names = new Set(components.map(({ name }) => name));
  const { kind, links, notes } = graph.job;
  return {
    kind,
    components,
    links: links.filter(({ from, to }) => names.has(from) && names.has(to)),
    notes: notes.filter(({ id = "" }) => noteIds.includes(id)),
  };
}

export function cornerOf({ components, notes }: Clipping): Point {
  const points = [...components, ...notes].flatMap(({ position }) => position ?? []);
  return { x: Math.min(...points.map(({ x }) => x)), y: Math.min(...points.map(({ y }) => y)) };
}

const rebuild = (components: Component[], links: Link[]): Edit[] => [
  ...components.map((c) => ({ add: writable(c) })),
  ...links.map((link) => ({ link })),
];

/** Adds a clipping with its corner at a place, under names that are free. */
export async function paste(graph: Graph, clipping: Clipping, at: Point): Promise<Edit[]> {
  const { kind, path } = graph.job;
  if (clipping.kind !== kind && clipping.components.length > 0) throw new Error(`Those components belong in ${clipping.kind}s.`);
  const taken = clipping.components.map(({ name }) => name);
  const renames = clipping.components.flatMap(({ name }) => {
    if (graph.freeName(name) === name) return [];
    const to = graph.freeName(name, taken);
    taken.push(to);
    return { rename: { component: name, to } };
  });
  // The server knows where a name is repeated, so it renames them in a job of their own.
  const renamed = await redraft(path, `type: ${kind}\npipeline:\n  components: {}\n`, [
    ...rebuild(clipping.components, clipping.links),
    ...renames,
  ]);
  const corner = cornerOf(clipping);
  const by = snap({ x: at.x - corner.x, y: at.y - corner.y });
  const shift = ({ x, y }: Point = corner) => ({ x: x + by.x, y: y + by.y });
  const moved = renamed.components.map((c) => ({ ...c, position: shift(c.position) }));
  return [
    ...rebuild(moved, renamed.links),
    ...clipping.notes.map((note) => ({ setNote: { ...note, id: undefined, position: shift(note.position) } })),
  ];
}
