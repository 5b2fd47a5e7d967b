import "@xyflow/react/base.css";
import { Panel, ReactFlow, ViewportPortal } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { IconButton } from "../../ui/Button";
import { place } from "./layout";
import type { Scene } from "./scene";
import { TableCard, type TableNode } from "./TableCard";
import type { Table } from "./tables";
import type { Graph } from "./trace";
import { MIN_ZOOM, useCamera } from "./useCamera";

const NODE_TYPES = { table: TableCard };

interface Props {
  scene: Scene;
  focused: ReadonlySet<string>;
  chosen?: string;
  path?: Graph;
  onChoose: (id: string) => void;
}

export function Diagram({ scene, focused, chosen, path, onChoose }: Props) {
  const { tables, edges, slots, startsOpen } = scene;
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());

  const { nodes, boxes, wires, litWires } = useMemo(() => {
    const lit = path && new Set(path.nodes.map(({ id }) => id));
    const isOpen = (table: Table) => toggled.get(table.place) ?? startsOpen(table);
    const shown = new Map(
      tables.map((table) => [table.place, isOpen(table) ? table.columns : table.columns.filter(({ id }) => lit?.has(id))]),
    );
    const { boxes, wires } = place(slots, tables, shown);
    const byPlace = new Map(tables.map((table) => [table.place, table]));
    // In the order of the boxes, so that Tab goes from left to right.
    const nodes = [...boxes].flatMap(([id, { x, y, width, height }]): TableNode[] => {
      const table = byPlace.get(id);
      if (!table) return [];
      const onToggle = () => setToggled(new Map(toggled).set(id, !isOpen(table)));
      const data = { table, shown: shown.get(id) ?? [], isOpen: isOpen(table), focused, chosen, lit, onToggle, onChoose };
      return [{ id, type: "table", position: { x, y }, width, height, measured: { width, height }, data }];
    });
    return { nodes, boxes, wires: wires(edges), litWires: wires(path?.edges ?? []) };
  }, [edges, tables, slots, startsOpen, toggled, focused, chosen, path, onChoose]);

  const anchor = tables.find((table) => table.columns.some(({ id }) => (chosen ? id === chosen : focused.has(id))));
  const camera = useCamera(scene, [...boxes.values()], anchor && boxes.get(anchor.place));
  return (
    <ReactFlow
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      deleteKeyCode={null}
      selectionKeyCode={null}
      panActivationKeyCode={null}
      panOnScroll
      zoomOnDoubleClick={false}
      paneDragThreshold={4}
      minZoom={MIN_ZOOM}
      maxZoom={1.5}
      onMove={camera.onMove}
      onFocus={camera.onFocus}
    >
      {/* Thousands of edges are quick as two paths, and would not be as elements of their own. */}
      <ViewportPortal>
        <svg className="lineage-wires" aria-hidden="true" data-dimmed={!!path || undefined}>
          <path d={wires} />
          <path d={litWires} />
        </svg>
      </ViewportPortal>
      <Panel position="bottom-left" className="lineage-zoom">
        <IconButton icon={Minus} label="Zoom out" small onClick={camera.zoomOut} />
        <IconButton icon={Plus} label="Zoom in" small onClick={camera.zoomIn} />
        <IconButton icon={Maximize} label="Show all tables" small onClick={camera.showAll} />
      </Panel>
    </ReactFlow>
  );
}
