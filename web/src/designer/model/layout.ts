import { Graph as Dagre, layout } from "@dagrejs/dagre";
import type { Graph } from "./graph";
import type { Edit, Link, Point } from "./job";

/** Where each stack is drawn, by the name of its root. */
export type Places = Map<string, Point>;

/** The side of a component's square, the steps that it moves in, and the distance between neighbours. */
export const TILE = 56;
export const GRID = 8;
export const PITCH = { x: 160, y: 112 };

export const snap = ({ x, y }: Point): Point => ({ x: Math.round(x / GRID) * GRID, y: Math.round(y / GRID) * GRID });

/** Lays all out from left to right, with the corner at an origin. */
export function arrange(graph: Graph, origin: Point = { x: 0, y: 0 }): Places {
  const drawing = new Dagre().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 32, edgesep: 16 });
  const ids = new Map(graph.stacks.map(([root], index) => [root.name, `n${index}`])); // a name may be __proto__
  const rank = ({ from, on }: Link) => graph.connectorsOf(from).indexOf(on);
  // Dagre puts the first at the bottom.
  for (const [root, ...wrapped] of graph.stacks.toReversed()) {
    const frames = wrapped.length + (graph.emptyWrapper(root.name) ? 1 : 0);
    drawing.setNode(ids.get(root.name) ?? "", { width: PITCH.x - 32 + 64 * Math.min(frames, 1), height: PITCH.y - 16 + 64 * frames });
  }
  for (const { from, to, on } of graph.lines.toReversed().toSorted((a, b) => rank(b) - rank(a))) {
    // The usual way runs straight.
    drawing.setEdge(ids.get(graph.rootOf(from)) ?? "", ids.get(graph.rootOf(to)) ?? "", { weight: on === "failure" ? 1 : 3 });
  }
  layout(drawing);
  const centres = [...ids].map(([name, id]) => [name, drawing.node(id) as Point] as const);
  const [left, top] = [Math.min(...centres.map(([, at]) => at.x)), Math.min(...centres.map(([, at]) => at.y))];
  return new Map(centres.map(([name, { x, y }]) => [name, snap({ x: origin.x + x - left, y: origin.y + y - top })]));
}

/** The wanted place, or the first below it where nothing is in the way. */
export function freePlace(places: Places, wanted: Point): Point {
  const isTaken = (at: Point) =>
    [...places.values()].some(({ x, y }) => Math.abs(x - at.x) < PITCH.x - 40 && Math.abs(y - at.y) < PITCH.y - 24);
  let at = snap(wanted);
  while (isTaken(at)) at = { x: at.x, y: at.y + PITCH.y };
  return at;
}

export const rightOf = ({ x, y }: Point): Point => ({ x: x + PITCH.x, y });

/** Places all stacks. One whose file gives it no position stays where it was drawn before, or else gets one that is not stored. */
export function placesOf(graph: Graph, before: Places): Places {
  const places: Places = new Map();
  for (const [{ name, position }] of graph.stacks) {
    const known = position ?? before.get(name);
    if (known) places.set(name, known);
  }
  const arranged = places.size < graph.stacks.length / 2 ? arrange(graph) : undefined;
  for (const [{ name }] of graph.stacks) {
    if (places.has(name)) continue;
    const source = graph
      .sourcesOf(name)
      .map((other) => places.get(graph.rootOf(other)))
      .find(Boolean);
    places.set(name, arranged?.get(name) ?? freePlace(places, source ? rightOf(source) : { x: 0, y: 0 }));
  }
  return places;
}

/** Moves a stack. The wrapped components are not drawn by their own positions, but Matillion draws them so. */
export function move(graph: Graph, name: string, to: Point): Edit[] {
  const stack = graph.stackOf(name);
  const from = stack?.[0].position;
  return (stack ?? []).flatMap(({ name: component, position }, depth) => {
    if (depth === 0) return from?.x === to.x && from.y === to.y ? [] : { move: { component, position: to } };
    return position && from ? { move: { component, position: { x: position.x + to.x - from.x, y: position.y + to.y - from.y } } } : [];
  });
}

/** Stores the places that the file lacks, since a new component is put in relation to them. */
export const pin = (graph: Graph, places: Places): Edit[] =>
  [...places].flatMap(([name, at]) => (graph.component(name) && !graph.component(name)?.position ? move(graph, name, at) : []));
