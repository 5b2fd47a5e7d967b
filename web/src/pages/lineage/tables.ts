import type { Api } from "../../api/client";
import { type Column, type Graph, placeOf } from "./trace";

export interface Table {
  place: string;
  name: string;
  connection?: string;
  columns: Column[];
  /** What fills it, with one step for each file. */
  writers: Api<"Step">[];
  /** The places that it is made of, other than itself. */
  inputs: Set<string>;
  untraced: Api<"Remark">[];
}

/** Gathers a graph's columns by table. Its writers are taken from the whole, of which the graph may be a part. */
export function tablesOf(graph: Graph, whole: Graph): Table[] {
  const placeById = new Map(graph.nodes.map((column) => [column.id, placeOf(column)]));
  const inputs = Map.groupBy(graph.edges, (edge) => placeById.get(edge.to));
  const fills = Map.groupBy(whole.edges, (edge) => edge.to);
  const untraced = Map.groupBy(whole.untraced, (remark) => remark.table?.toLowerCase());
  return [...Map.groupBy(graph.nodes, placeOf)].map(([place, columns]) => {
    const steps = columns.flatMap((column): Api<"Step">[] => [...(fills.get(column.id) ?? []), ...(column.generated ?? [])]);
    return {
      place,
      name: columns[0]?.table ?? place,
      connection: columns[0]?.connection,
      columns,
      writers: [...new Map(steps.map((step) => [step.sync ?? step.job, step])).values()],
      inputs: new Set(
        inputs
          .get(place)
          ?.map((edge) => placeById.get(edge.from) ?? place)
          .filter((other) => other !== place),
      ),
      untraced: untraced.get(place.toLowerCase()) ?? [],
    };
  });
}
