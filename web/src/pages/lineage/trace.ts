// Finding columns in a graph, and following its edges.

import type { Api } from "../../api/client";

export type Graph = Api<"Graph">;
export type Column = Api<"Node">;
export type Edge = Api<"Edge">;
type Direction = "upstream" | "downstream";

/** A column's table, with its connection if it is outside the warehouse. */
export const placeOf = ({ connection, table }: Column): string => (connection ? `${connection}:${table}` : table);

function namesOf(column: Column): string[] {
  const tables = column.table.split(".").map((_, i, parts) => parts.slice(i).join("."));
  return [placeOf(column), ...tables].flatMap((table) => [table, `${table}.${column.column}`]);
}

/** The columns that a name means. It may leave out the schema; the warehouse's tables come before those of sources. */
export function findColumns(graph: Graph, name: string): Column[] {
  const exact = graph.nodes.filter((column) => column.id === name || placeOf(column) === name);
  if (exact.length > 0) return exact;
  const similar = graph.nodes.filter((column) => namesOf(column).some((own) => own.toLowerCase() === name.toLowerCase()));
  const inWarehouse = similar.filter((column) => !column.connection);
  return inWarehouse.length > 0 ? inWarehouse : similar;
}

/** An edge on the way from a column, with the column that it leads to. */
export interface Hop {
  edge: Edge;
  far: string;
  depth: number;
}

/** Each edge that the columns lead to, once, in the order of a tree. */
export function follow(graph: Graph, starts: string[], direction: Direction): Hop[] {
  const [near, far] = direction === "upstream" ? (["to", "from"] as const) : (["from", "to"] as const);
  const edges = Map.groupBy(graph.edges, (edge) => edge[near]);
  const hops: Hop[] = [];
  const visit = (id: string, depth: number) => {
    const onward = edges.get(id) ?? [];
    edges.delete(id); // a cycle ends here
    for (const edge of onward) {
      hops.push({ edge, far: edge[far], depth });
      visit(edge[far], depth + 1);
    }
  };
  for (const id of starts) visit(id, 0);
  return hops;
}

/** The part of a graph that the columns lead to. It keeps all remarks, since any gap may hide more of it. */
export function around(graph: Graph, starts: string[], directions: Direction[] = ["upstream", "downstream"]): Graph {
  const hops = directions.flatMap((direction) => follow(graph, starts, direction));
  const reached = new Set([...starts, ...hops.map((hop) => hop.far)]);
  return { ...graph, nodes: graph.nodes.filter(({ id }) => reached.has(id)), edges: [...new Set(hops.map((hop) => hop.edge))] };
}
