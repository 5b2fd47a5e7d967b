import type { Api } from "../../api/client";

/** Fills its parent, which is a flex column. `focus` has the ids of the columns, or names of the tables, to stand out. */
export function LineageGraph(_: { graph: Api<"Graph">; focus?: string[] }) {
  return null;
}
