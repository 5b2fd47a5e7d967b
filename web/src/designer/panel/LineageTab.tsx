import { useQuery } from "@tanstack/react-query";
import { FILES } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { LineageGraph } from "../../pages/lineage/LineageGraph";
import { useSession } from "../../shell/session";
import { Empty, Loaded } from "../../ui/States";
import { useEditor } from "../editor";
import { textOf } from "../form/values";

type Step = Api<"Step">;

/** The columns that some steps write, with all that those come from. */
function upstreamOf(graph: Api<"Graph">, isOurs: (step: Step) => boolean): { part: Api<"Graph">; written: string[] } {
  const written = [
    ...graph.edges.filter(isOurs).map(({ to }) => to),
    ...graph.nodes.filter(({ generated }) => generated?.some(isOurs)).map(({ id }) => id),
  ];
  const into = Map.groupBy(graph.edges, ({ to }) => to);
  const ids = new Set(written);
  for (const id of ids) for (const { from } of into.get(id) ?? []) ids.add(from);
  const part = {
    nodes: graph.nodes.filter(({ id }) => ids.has(id)),
    edges: graph.edges.filter(({ to }) => ids.has(to)),
    assumed: graph.assumed.filter(isOurs),
    untraced: graph.untraced.filter(isOurs),
  };
  return { part, written };
}

export function LineageTab() {
  const { graph, draft, focus } = useEditor();
  const { environment } = useSession();
  const query = useQuery({
    queryKey: [FILES, "whole lineage", environment],
    queryFn: () => call(api.GET("/api/v1/lineage", { params: { query: { environment } } })),
  });
  // A selected component narrows it to what that feeds or runs.
  const chosen = graph.job.components.filter(
    ({ name }) => !focus || name === focus.name || (!graph.isOrchestration && graph.upstreamOf(name).has(focus.name)),
  );
  const isOurs = ({ job, component, sync }: Step) =>
    chosen.some(
      ({ name, opens, parameters }) =>
        (job === graph.job.path && component === name) || (!!job && job === opens) || (!!sync && sync === textOf(parameters?.sync)),
    );
  return (
    <Loaded query={query}>
      {(whole) => {
        const { part, written } = upstreamOf(whole, isOurs);
        const stale = draft?.isDirty ? "This is the job as it was last saved." : "";
        if (written.length === 0) {
          const reasons = part.untraced.map(({ component, reason }) => `${component ?? "A step"} is not traced: ${reason}`);
          return (
            <Empty title={`No column is known to come from ${focus?.name ?? "this job"}`}>{[stale, ...reasons].join("\n").trim()}</Empty>
          );
        }
        return (
          <>
            {stale && <div className="row panel-bar muted">{stale}</div>}
            <LineageGraph key={focus?.name} graph={part} whole={whole} focus={written} />
          </>
        );
      }}
    </Loaded>
  );
}
