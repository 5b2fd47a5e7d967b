import { rank, type Slot } from "./layout";
import { type Table, tablesOf } from "./tables";
import type { Edge, Graph } from "./trace";

/** With more tables than this, or more columns in one, cards start folded. */
export const MOST_OPEN = 24;

/** A graph that is ready to be drawn. Making one of 300 tables takes half a second. */
export interface Scene {
  tables: Table[];
  edges: Edge[];
  slots: Slot[];
  startsOpen: (table: Table) => boolean;
}

export function sceneOf(graph: Graph, whole: Graph, focused: ReadonlySet<string>): Scene {
  const tables = tablesOf(graph, whole);
  const isFocused = (table: Table) => table.columns.every(({ id }) => focused.has(id));
  const startsOpen = (table: Table) => isFocused(table) || Math.max(tables.length, table.columns.length) <= MOST_OPEN;
  return { tables, edges: graph.edges, startsOpen, slots: rank(tables, (table) => (startsOpen(table) ? table.columns.length : 0)) };
}
