import type { NodeChangeset } from "@xyflow/react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { type Editor, useEditor } from "../editor";
import { canBeWrapped, wrap } from "../model/edits";
import type { Graph } from "../model/graph";
import type { Edit } from "../model/job";
import { move, type Places } from "../model/layout";
import { progressOf } from "../model/progress";
import { type CanvasNode, nodesOf, reconcile } from "./elements";
import { stackAt } from "./landing";

/** What it means that a node now lies where it does. One stack let go on another may wrap it, or be wrapped. */
function settle(graph: Graph, places: Places, node: CanvasNode, mayWrap: boolean): Edit[] {
  const position = { x: Math.round(node.position.x), y: Math.round(node.position.y) };
  if (node.type === "note") {
    const note = graph.job.notes.find(({ id }) => id === node.data.note.id);
    return note
      ? [{ setNote: { ...note, position, size: { width: Math.round(node.width ?? 0), height: Math.round(node.height ?? 0) } } }]
      : [];
  }
  const { root } = node.data;
  const under = mayWrap ? stackAt(places, position, root) : undefined;
  if (under !== undefined) {
    const [itsSlot, ownSlot] = [graph.emptyWrapper(under), graph.emptyWrapper(root)];
    const there = move(graph, root, places.get(under) ?? position);
    if (itsSlot && canBeWrapped(graph, root)) return [...there, ...wrap(graph, itsSlot, root)];
    if (ownSlot && canBeWrapped(graph, under)) return [...there, ...wrap(graph, ownSlot, under)];
  }
  return move(graph, root, position);
}

function toggle(select: Editor["select"], graph: Graph, node: CanvasNode, selected: boolean): void {
  select((old) => {
    if (node.type === "note") {
      const id = node.data.note.id ?? "";
      return { ...old, notes: [...old.notes.filter((other) => other !== id), ...(selected ? [id] : [])] };
    }
    const others = old.components.filter((name) => graph.component(name) && graph.rootOf(name) !== node.data.root);
    return { ...old, components: selected ? [...others, node.data.root] : others };
  });
}

/** The nodes to draw. While one is dragged, and until the draft has its new place, the canvas alone knows where it is. */
export function useCanvasNodes(): [CanvasNode[], (changes: NodeChangeset<CanvasNode>) => void] {
  const editor = useEditor();
  const { graph, places, edit, select, run } = editor;
  const progress = useMemo(() => progressOf(run.steps, graph.job.path), [run.steps, graph]);
  const [nodes, setNodes] = useState(() => nodesOf(editor, progress));
  const [settling, setSettling] = useState<CanvasNode[][]>([]);
  const latest = useRef(nodes);
  const show = (next: CanvasNode[]) => {
    latest.current = next;
    setNodes(next);
  };

  // biome-ignore lint/correctness/useExhaustiveDependencies: show only sets state
  useLayoutEffect(() => {
    const held = new Set(settling.flat().map(({ id }) => id));
    show(reconcile(latest.current, nodesOf(editor, progress), (node) => !!node.dragging || !!node.resizing || held.has(node.id)));
  }, [editor, progress, settling]);

  const onChange = (changes: NodeChangeset<CanvasNode>) => {
    const dragged = latest.current.filter(({ dragging }) => dragging);
    const next = changes.applyTo(latest.current);
    show(next);
    const byId = (id: string) => next.find((node) => node.id === id) ?? [];
    for (const { id, selected } of changes.getByType("select")) {
      for (const node of [byId(id)].flat()) toggle(select, graph, node, selected);
    }
    const moved = changes.getByType("position").filter(({ dragging }) => dragging === false);
    const resized = changes.getByType("dimensions").filter(({ resizing }) => resizing === false);
    const letGo = [...moved, ...resized].flatMap(({ id }) => byId(id));
    if (letGo.length === 0) return;
    setSettling((all) => [...all, letGo]);
    void edit((now) => letGo.flatMap((node) => settle(now, places, node, dragged.length === 1))).then(() =>
      setSettling((all) => all.filter((group) => group !== letGo)),
    );
  };
  return [nodes, onChange];
}
