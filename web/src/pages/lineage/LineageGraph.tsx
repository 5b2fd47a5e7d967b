import "./LineageGraph.css";
import { ReactFlowProvider } from "@xyflow/react";
import { Network, X } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import { Checkbox } from "../../ui/Field";
import { Empty } from "../../ui/States";
import { ColumnPath } from "./ColumnPath";
import { Diagram, MOST_OPEN } from "./Diagram";
import { Remarks } from "./Remarks";
import { around, findColumns, type Graph, placeOf } from "./trace";

/** In a pane lower than this, a path is not legible among the other tables. */
const LOW_PANE = 400;

interface Props {
  graph: Graph;
  /** The ids of the columns, or names of the tables, to stand out. */
  focus?: string[];
  /** The id of the chosen column or "", for a caller that keeps it. */
  selection?: [string, (id: string) => void];
}

/** Tables with their columns, and beside them the chosen column's path and the gaps. It fills its parent, which is a flex column. */
export function LineageGraph({ graph, focus = [], selection }: Props) {
  const own = useState("");
  const [picked, pick] = selection ?? own;
  const frame = useRef<HTMLDivElement>(null);
  const [wantsAlone, setWantsAlone] = useState<boolean>();

  const names = focus.join("\0"); // a caller's list is new at each render
  const focused = useMemo(() => new Set(names.split("\0").flatMap((name) => findColumns(graph, name).map(({ id }) => id))), [graph, names]);
  const chosen = graph.nodes.find(({ id }) => id === picked) ?? graph.nodes.find(({ id }) => focused.size === 1 && focused.has(id));
  const path = useMemo(() => chosen && around(graph, [chosen.id]), [graph, chosen]);
  const hasRest = !!path && path.nodes.length < graph.nodes.length;
  const isCrowded = new Set(graph.nodes.map(placeOf)).size > MOST_OPEN || (frame.current?.clientHeight ?? LOW_PANE) < LOW_PANE;
  const isAlone = hasRest && (wantsAlone ?? isCrowded);

  return (
    <div ref={frame} className="lineage">
      <div className="lineage-diagram">
        {graph.nodes.length === 0 ? (
          <Empty icon={Network} title="No columns are traced">
            Tables appear here once a sync has run, or a job writes them.
          </Empty>
        ) : (
          <ReactFlowProvider>
            <Diagram
              graph={isAlone ? path : graph}
              whole={graph}
              focused={focused}
              chosen={chosen?.id}
              path={path}
              onChoose={(id) => pick(id === picked ? "" : id)}
            />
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
              <ColumnPath graph={graph} column={chosen} onChoose={pick} />
            </>
          )}
          <Remarks graph={graph} />
        </aside>
      )}
    </div>
  );
}
