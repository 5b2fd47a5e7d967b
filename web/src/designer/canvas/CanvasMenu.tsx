import { SkipForward, SquareArrowOutUpRight, Unlink } from "lucide-react";
import { useLocation } from "wouter";
import { to } from "../../shell/addresses";
import { type Action, type Actions, ContextMenu } from "../../ui/Menu";
import type { Commands } from "../commands";
import { type Editor, useEditor } from "../editor";
import { textOf } from "../form/values";
import { connect, unwrap } from "../model/edits";
import type { Component, Point } from "../model/job";
import { type Command, showKeys } from "../shortcuts";
import { TRIGGERS } from "./StackView";

/** The address of the job or sync that a component runs. */
export function addressOfChild(
  { graph, run }: Pick<Editor, "graph" | "run">,
  { spec, opens, parameters = {} }: Component,
): string | undefined {
  const path = opens ?? graph.palette.shared.find(({ name }) => name === textOf(parameters.pipelineName))?.path;
  if (path) return to.design(path, { run: run.run?.id });
  const sync = textOf(parameters.sync);
  return spec === "run-sync" && sync.endsWith(".sync.yaml") && !sync.includes("${") ? to.sync(sync) : undefined;
}

export interface MenuPlace extends Point {
  /** The same place on the canvas, if nothing lies there. */
  blank?: Point;
}

/** The menu of the selection, or of the canvas itself. */
export function CanvasMenu({ place, commands, onClose }: { place: MenuPlace; commands: Commands; onClose: () => void }) {
  const editor = useEditor();
  const { graph, places, draft, edit, selection, focus } = editor;
  const [, navigate] = useLocation();
  const { blank } = place;
  const item = (command: Command, run = command.run): Action => ({ ...command, keys: showKeys(command.keys), run });
  const child = focus && addressOfChild(editor, focus);
  const [link] = selection.components.length > 0 ? [] : selection.links; // a box selects its components' links too

  const ofCanvas = (): Actions => [
    item(commands.revalidate),
    "-",
    !!draft && item(commands.paste, () => commands.paste.run(blank)),
    !!draft && item(commands.addNote, () => commands.addNote.run(blank)),
    item(commands.selectAll),
    "-",
    !!draft && item(commands.layOut),
    item(commands.fit),
  ];
  const ofLink = (): Actions =>
    link && graph.isOrchestration
      ? graph
          .connectorsOf(link.from)
          .filter((on) => on !== link.on)
          .map((on) => ({ label: `Change to: ${TRIGGERS[on].toLowerCase()}`, run: () => edit((now) => connect(now, { ...link, on })) }))
      : [];
  const ofComponent = ({ name, skipped }: Component): Actions => [
    graph.isOrchestration && {
      label: skipped ? "Stop skipping" : "Skip",
      icon: SkipForward,
      run: () => edit([{ set: { component: name, skipped: !skipped } }]),
    },
    graph.rootOf(name) !== name && { label: "Take out of its wrapper", icon: Unlink, run: () => edit((now) => unwrap(now, places, name)) },
  ];
  const changes = (): Actions => [
    ...(link ? ofLink() : [item(commands.copy), item(commands.cut), item(commands.duplicate)]),
    ...(focus ? ofComponent(focus) : []),
    "-",
    item(commands.remove),
  ];
  const ofSelection = (): Actions => [
    !!child && { label: "Open", icon: SquareArrowOutUpRight, run: () => navigate(child) },
    item(commands.revalidate),
    "-",
    ...(draft ? changes() : []),
  ];
  return <ContextMenu x={place.x} y={place.y} actions={blank ? ofCanvas() : ofSelection()} onClose={onClose} />;
}
