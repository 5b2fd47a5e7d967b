import { useReactFlow } from "@xyflow/react";
import {
  CheckCheck,
  ClipboardPaste,
  Copy,
  CopyPlus,
  Maximize,
  Redo2,
  Scissors,
  StickyNote,
  Trash2,
  Undo2,
  WandSparkles,
} from "lucide-react";
import { toast } from "../ui/toast";
import { FIT, useMiddle } from "./canvas/viewport";
import { useEditor } from "./editor";
import { type Clipping, clip, cornerOf, onClipboard, paste, putOnClipboard } from "./model/clipboard";
import { removeOne } from "./model/edits";
import type { Edit, Job, Point } from "./model/job";
import { arrange, move, PITCH, pin, snap } from "./model/layout";
import type { Command } from "./shortcuts";

/** What can be done on the canvas. The bar, the menus and the keys all take it from here. */
export function useCommands() {
  const { graph, places, draft, edit, validation, selection, select, focus } = useEditor();
  const flow = useReactFlow();
  const middle = useMiddle();
  const roots = selection.components.filter(graph.component).map(graph.rootOf);
  const nothingChosen = roots.length + selection.notes.length === 0;
  const clipping = () => clip(graph, places, roots, selection.notes);

  const selectNew = (after: Job | undefined) =>
    after &&
    select({
      components: after.components
        .map(({ name }) => name)
        .filter((name) => !graph.component(name) && !after.links.some((l) => l.to === name && l.on === "iterationTarget")),
      notes: after.notes.flatMap(({ id = "" }) => (graph.job.notes.some((old) => old.id === id) ? [] : id)),
    });
  const insert = (copied: Clipping | undefined, at?: Point) => {
    if (!copied || copied.components.length + copied.notes.length === 0) return toast("Nothing has been copied.", "info");
    const corner = cornerOf(copied);
    const isBesideOriginal = copied.components.some(({ name }) => graph.component(name));
    const lowest = Math.max(...[...places.values()].filter(({ x }) => x > corner.x - PITCH.x).map(({ y }) => y), corner.y);
    const to = at ?? (isBesideOriginal ? { x: corner.x, y: lowest + PITCH.y } : middle());
    void edit(async (now) => [...pin(now, places), ...(await paste(now, copied, to))]).then(selectNew);
  };
  const remove = (whole: boolean) => {
    const components = (): Edit[] =>
      focus && !whole
        ? removeOne(graph, focus.name, places.get(graph.rootOf(focus.name)))
        : roots.flatMap((root) => graph.stackOf(root)?.map(({ name }) => ({ remove: name })) ?? []);
    // A box selects the links of its components too, which go with those or are handed over.
    const links = selection.links.filter(
      ({ from, to, on }) =>
        ![from, to].some((end) => roots.includes(graph.rootOf(end))) &&
        graph.lines.some((line) => line.from === from && line.to === to && line.on === on),
    );
    const notes = selection.notes.filter((chosen) => graph.job.notes.some(({ id }) => id === chosen));
    select({});
    void edit([...links.map((unlink) => ({ unlink })), ...components(), ...notes.map((removeNote) => ({ removeNote }))]);
  };
  const copy = () => putOnClipboard(clipping()) || void toast("This browser has no room to keep a copy.", "bad");
  const travel = (direction: "undo" | "redo") =>
    draft?.inTurn(() => {
      draft[direction]();
      validation.reset();
    });
  const layOut = async () => {
    const all = [...places.values()];
    const origin = { x: Math.min(...all.map(({ x }) => x)), y: Math.min(...all.map(({ y }) => y)) };
    await edit((now) => [...arrange(now, origin)].flatMap(([name, at]) => move(now, name, at)));
    requestAnimationFrame(() => flow.fitView({ ...FIT, duration: 200 }));
  };

  const locked = !draft;
  return {
    undo: { label: "Undo", icon: Undo2, keys: "Mod+Z", disabled: !draft?.get().past.length, run: () => travel("undo") },
    redo: {
      label: "Redo",
      icon: Redo2,
      keys: "Mod+Shift+Z",
      alsoKeys: "Mod+Y",
      disabled: !draft?.get().future.length,
      run: () => travel("redo"),
    },
    copy: { label: "Copy", icon: Copy, keys: "Mod+C", disabled: locked || nothingChosen, run: copy },
    cut: { label: "Cut", icon: Scissors, keys: "Mod+X", disabled: locked || nothingChosen, run: () => copy() && remove(true) },
    paste: { label: "Paste", icon: ClipboardPaste, keys: "Mod+V", disabled: locked, run: (at?: Point) => insert(onClipboard(), at) },
    duplicate: { label: "Duplicate", icon: CopyPlus, keys: "Mod+D", disabled: locked || nothingChosen, run: () => insert(clipping()) },
    remove: {
      label: "Delete",
      icon: Trash2,
      keys: "Delete",
      alsoKeys: "Backspace",
      danger: true,
      disabled: locked,
      run: () => remove(false),
    },
    selectAll: {
      label: "Select all",
      keys: "Mod+A",
      run: () => select({ components: [...places.keys()], notes: graph.job.notes.map(({ id = "" }) => id) }),
    },
    deselect: { label: "Select nothing", keys: "Escape", run: () => select({}) },
    addNote: {
      label: "Add a note",
      icon: StickyNote,
      keys: "N",
      disabled: locked,
      run: (at: Point = middle()) =>
        edit([{ setNote: { position: snap(at), size: { width: 240, height: 96 }, theme: "light-yellow", content: "" } }]).then(selectNew),
    },
    layOut: { label: "Lay out", icon: WandSparkles, keys: "L", disabled: locked || places.size === 0, run: layOut },
    fit: { label: "Fit to the window", icon: Maximize, keys: "F", run: () => flow.fitView({ ...FIT, duration: 200 }) },
    revalidate: { label: "Revalidate", icon: CheckCheck, keys: "V", run: () => validation.revalidate() },
  } satisfies Record<string, Command>;
}

export type Commands = ReturnType<typeof useCommands>;
