// Where cards and wires go. Ranking the tables is slow, and done once; making room for opened cards is quick.

import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Table } from "./tables";
import { type Column, type Edge, placeOf } from "./trace";

/** In pixels, as in LineageGraph.css. */
const CARD = { width: 210, head: 42, row: 21, foot: 6 };
const GAP = { across: 72, down: 14, lane: 6 };

const heightOf = (rows: number): number => CARD.head + (rows > 0 ? rows * CARD.row + CARD.foot : 2);

/** A card's place, or that of a lane by which wires pass between the cards of a rank. */
export interface Slot {
  x: number;
  y: number;
  place?: string;
  link?: string;
}

const linkOf = (from: string, to: string) => JSON.stringify([from, to]);

/** Gives the slots from left to right, and in each rank from top to bottom. */
export function rank(tables: Table[], rowsOf: (table: Table) => number): Slot[] {
  if (tables.length === 0) return [];
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", ranksep: GAP.across, nodesep: GAP.down, edgesep: GAP.lane, ranker: "tight-tree" });
  // dagre keeps its nodes in plain objects, where a table named "constructor" would do harm.
  const key = (place: string) => `table ${place}`;
  for (const table of tables) graph.setNode(key(table.place), { width: CARD.width, height: heightOf(rowsOf(table)) });
  const links = tables.flatMap(({ place, inputs }) => [...inputs].map((input) => [input, place] as const));
  for (const [from, to] of links) graph.setEdge(key(from), key(to), {});
  layout(graph);

  const cards = tables.map(({ place }): Slot => {
    const { x = 0, y = 0, height } = graph.node(key(place));
    return { x: x - CARD.width / 2, y: y - height / 2, place };
  });
  const ranks = new Set(cards.map(({ x }) => x));
  const lanes = links.flatMap(([from, to]) =>
    (graph.edge(key(from), key(to)).points ?? [])
      .slice(1, -1)
      .map(({ x, y }): Slot => ({ x: x - CARD.width / 2, y, link: linkOf(from, to) }))
      .filter(({ x }) => ranks.has(x)),
  );
  return [...cards, ...lanes].sort((a, b) => a.x - b.x || a.y - b.y);
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Placement {
  boxes: Map<string, Box>;
  /** The SVG path of some edges. Those of a folded column end at its table's name. */
  wires: (edges: Edge[]) => string;
}

/** Moves each slot down as far as the cards above it need, given the columns that each table shows. */
export function place(slots: Slot[], tables: Table[], shown: Map<string, Column[]>): Placement {
  const boxes = new Map<string, Box>();
  const passages: Slot[] = [];
  const floors = new Map<number, number>();
  for (const slot of slots) {
    const y = Math.max(slot.y, floors.get(slot.x) ?? -Infinity);
    const height = slot.place === undefined ? 0 : heightOf(shown.get(slot.place)?.length ?? 0);
    floors.set(slot.x, y + height + (height ? GAP.down : GAP.lane));
    if (slot.place === undefined) passages.push({ ...slot, y });
    else boxes.set(slot.place, { x: slot.x, y, width: CARD.width, height });
  }
  const lanes = Map.groupBy(passages, ({ link }) => link);

  const ends = new Map<string, End>();
  for (const column of tables.flatMap((table) => table.columns)) {
    const at = placeOf(column);
    const { x = 0, y = 0 } = boxes.get(at) ?? {};
    const row = shown.get(at)?.findIndex(({ id }) => id === column.id) ?? -1;
    ends.set(column.id, { x, y: y + (row < 0 ? CARD.head / 2 : CARD.head + (row + 0.5) * CARD.row + CARD.foot / 2), place: at });
  }
  const wireOf = (edge: Edge) => {
    const [from, to] = [ends.get(edge.from), ends.get(edge.to)];
    return from && to ? wire(from, to, lanes.get(linkOf(from.place, to.place)) ?? []) : "";
  };
  return { boxes, wires: (edges) => [...new Set(edges.map(wireOf))].join("") };
}

type End = Slot & { place: string };

function wire(from: End, to: End, lanes: Slot[]): string {
  const bend = GAP.across / 2;
  const right = from.x + CARD.width;
  if (from.place === to.place) return from.y === to.y ? "" : `M${right},${from.y}c${bend},0 ${bend},${to.y - from.y} 0,${to.y - from.y}`;
  let path = `M${right},${from.y}`;
  let last: Slot = from;
  for (const next of [...(to.x > from.x ? lanes : []), to]) {
    path += `C${last.x + CARD.width + bend},${last.y} ${next.x - bend},${next.y} ${next.x},${next.y}${next === to ? "" : `h${CARD.width}`}`;
    last = next;
  }
  return path;
}
