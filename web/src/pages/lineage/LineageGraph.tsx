import "./LineageGraph.css";
import { replaceEqualDeep } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { Network, X } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import { Checkbox } from "../../ui/Field";
import { Empty } from "../../ui/States";
import { ColumnPath } from "./ColumnPath";
import { Diagram } from "./Diagram";
import { Remarks } from "./Remarks";
import { MOST_OPEN, sceneOf } from "./scene";
import { around, findColumns, type Graph } from "./trace";

/** In a pane lower than this, a path is not legible among the other tables. */
const LOW_PANE = 400;

interface Props {
  graph: Graph;
  /** The graph that it is a part of, through which a path is followed. */
  whole?: Graph;
  /** The ids of the columns, or names of the tables, to stand out. */
  focus?: string[];
  /** The id of the chosen column or "", for a caller that keeps it. */
  selection?: [string, (id: string) => void];
}

/** Keeps a value's identity while its contents stay the same, so that a caller may build it at each render. */
function useStable<T>(value: T): T {
  const [kept, keep] = useState(value);
  const next = useMemo(() => replaceEqualDeep(kept, value), [kept, value]);
  if (next !== kept) keep(next);
  return next;
}

/** Tables with their columns, and beside them the chosen column's path and the gaps. It fills its parent, which is a flex column. */
export function LineageGraph(props: Props) {
  const graph = useStable(props.graph);
  const whole = props.whole ?? graph;
  const focus = useStable(props.focus);
  const own = useState("");
  const [picked, pick] = props.selection ?? own;
  const frame = useRef<HTMLDivElement>(null);
  const [wantsAlone, setWantsAlone] = useState<boolean>();

  const focused = useMemo(() => {
    const ids = new Set(graph.nodes.map(({ id }) => id));
    return new Set(focus?.flatMap((name) => (ids.has(name) ? name : findColumns(graph, name).map(({ id }) => id))));
  }, [graph, focus]);
  const chosen = whole.nodes.find(({ id }) => id === picked) ?? graph.nodes.find(({ id }) => focused.size === 1 && focused.has(id));
  const path = useMemo(() => chosen && around(whole, [chosen.id]), [whole, chosen]);

  const all = useMemo(() => sceneOf(graph, whole, focused), [graph, whole, focused]);
  const onPath = new Set(path?.nodes.map(({ id }) => id));
  const isOutside = !!chosen && !graph.nodes.some(({ id }) => id === chosen.id);
  const hasRest = !isOutside && graph.nodes.some(({ id }) => !onPath.has(id));
  const isCrowded = all.tables.length > MOST_OPEN || (frame.current?.clientHeight ?? LOW_PANE) < LOW_PANE;
  const isAlone = isOutside || (hasRest && (wantsAlone ?? isCrowded));
  const scene = useMemo(() => (path && isAlone ? sceneOf(path, whole, focused) : all), [path, isAlone, whole, focused, all]);

  return (
    <div ref={frame} className="lineage">
      <div className="lineage-diagram">
        {graph.nodes.length === 0 ? (
          <Empty icon={Network} title="No columns are traced">
            Tables appear here once a sync has run, or a job writes them.
          </Empty>
        ) : (
          <ReactFlowProvider>
            <Diagram scene={scene} focused={focused} chosen={chosen?.id} path={path} onChoose={(id) => pick(id === picked ? "" : id)} />
          </ReactFlowProvider>
        )}
      </div>
      {(chosen || graph.untraced.length + graph.assumed.length > 0) && (
        <aside className="lineage-side" aria-label="Path and gaps">
          {chosen && (
            <>
              <header>
                <h2 className="prose">{chosen.id}</h2>
                {chosen.id === picked && <IconButton icon={X} label="Close the path" small onClick={() => pick("")} />}
                {hasRest && (
                  <Checkbox value={isAlone} onChange={setWantsAlone}>
                    Show only this path
                  </Checkbox>
                )}
              </header>
              <ColumnPath graph={whole} column={chosen} onChoose={pick} />
            </>
          )}
          <Remarks graph={graph} />
        </aside>
      )}
    </div>
  );
}
