// The job as React Flow's nodes and edges.

import type { Edge, Node } from "@xyflow/react";
import type { Api } from "../../api/client";
import type { Editor } from "../editor";
import type { Link, Trigger } from "../model/job";
import { TILE } from "../model/layout";
import type { Progress } from "../model/progress";
import type { Validity } from "../model/validation";

/** One component of a stack. */
export type Part = {
  name: string;
  type?: string;
  group?: string;
  title: string;
  wraps: boolean;
  skipped: boolean;
  isFocus: boolean;
  validity: Validity;
  problem?: string;
  progress?: Progress;
};

export type StackNode = Node<{ root: string; parts: Part[]; connectors: Trigger[] }, "stack">;
export type NoteNode = Node<{ note: Api<"Note">; editable: boolean }, "note">;
export type CanvasNode = StackNode | NoteNode;
/** `bend` keeps apart the links between the same two stacks. */
export type LinkEdge = Edge<{ link: Link; bend: number }, "link">;

// React Flow puts ids into selectors, where a quote in a name would break them.
export const stackId = (root: string): string => `c-${encodeURIComponent(root)}`;
export const noteId = (id: string): string => `n-${encodeURIComponent(id)}`;
export const linkId = ({ from, to, on }: Link): string => `${stackId(from)}/${on}/${stackId(to)}`;

export function nodesOf({ graph, places, draft, validation, selection, focus }: Editor, progress: Map<string, Progress>): CanvasNode[] {
  const selected = new Set(selection.components.map(graph.rootOf));
  const faults = new Map(validation.problems.filter(({ isFault }) => isFault).map(({ component, message }) => [component, message]));
  const notes = graph.job.notes.map((note): NoteNode => {
    const { id = "", position, size } = note;
    const [width, height] = [size.width || 240, size.height || 96];
    return {
      type: "note",
      id: noteId(id),
      position,
      width,
      height,
      zIndex: -1,
      selected: selection.notes.includes(id),
      ariaLabel: "Note",
      data: { note, editable: !!draft },
    };
  });
  const stacks = graph.stacks.map((stack): StackNode => {
    const root = stack[0].name;
    const parts = stack.map(({ name, type, skipped = false }): Part => {
      const spec = graph.spec(name);
      const looks = { type: spec?.type, group: spec?.group, title: spec?.title ?? type, wraps: !!spec?.wraps };
      return {
        name,
        ...looks,
        skipped,
        isFocus: name === focus?.name,
        validity: validation.validityOf(name),
        problem: faults.get(name),
        progress: progress.get(name),
      };
    });
    const data = { root, parts, connectors: draft ? graph.connectorsOf(root) : [] };
    return {
      type: "stack",
      id: stackId(root),
      position: places.get(root) ?? { x: 0, y: 0 },
      width: TILE,
      height: TILE,
      selected: selected.has(root),
      ariaLabel: root,
      data,
    };
  });
  return [...notes, ...stacks];
}

export function edgesOf({ graph, selection }: Pick<Editor, "graph" | "selection">): LinkEdge[] {
  const selected = new Set(selection.links.map(linkId));
  const distinct = [...new Map(graph.lines.map((link) => [linkId(link), link])).values()];
  const bundles = Map.groupBy(distinct, ({ from, to }) => JSON.stringify([graph.rootOf(from), graph.rootOf(to)]));
  return [...bundles.values()].flatMap((bundle) =>
    bundle.map((link, index) => ({
      type: "link",
      id: linkId(link),
      source: stackId(graph.rootOf(link.from)),
      sourceHandle: "out",
      target: stackId(graph.rootOf(link.to)),
      selected: selected.has(linkId(link)),
      ariaLabel: `${link.from} to ${link.to}${link.on === "source" ? "" : ` on ${link.on}`}`,
      data: { link, bend: index - (bundle.length - 1) / 2 },
    })),
  );
}

/** Keeps the old object of each node that is as it was, so that it is not drawn again, and the place of each that is held. */
export function reconcile(old: CanvasNode[], next: CanvasNode[], isHeld: (node: CanvasNode) => boolean): CanvasNode[] {
  const before = new Map(old.map((node) => [node.id, node]));
  const essence = ({ position, width, height, selected, data }: CanvasNode) => JSON.stringify([position, width, height, selected, data]);
  return next.map((node) => {
    const was = before.get(node.id);
    if (!was) return node;
    const held = isHeld(was) && {
      position: was.position,
      width: was.width,
      height: was.height,
      dragging: was.dragging,
      resizing: was.resizing,
    };
    const merged = { ...node, measured: was.measured, ...held };
    return essence(merged) === essence(was) ? was : merged;
  });
}
