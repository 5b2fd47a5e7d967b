import type { Api } from "../../api/client";
import { stemOf } from "../../ui/format";
import type { Graph } from "../model/graph";
import type { Component } from "../model/job";

/** Something that can be put on the canvas: a type of component, a shared job, or a file to run. */
export interface Offer extends Pick<Component, "type" | "parameters"> {
  title: string;
  group: string;
  help: string;
}

export function offersFor(graph: Graph): Offer[] {
  const { components, shared } = graph.palette;
  const hasStart = graph.job.components.some(({ spec }) => spec === "start");
  const own = components.filter(({ kind, type }) => kind === graph.job.kind && !(type === "start" && hasStart));
  const called = shared.map(({ name, title, help, parameters }): Offer => {
    const needed = parameters.filter(({ required, type }) => required && type !== "GRID").map((parameter) => [parameter.name, ""]);
    return {
      title,
      help,
      group: "Shared jobs",
      type: "run-shared-pipeline",
      parameters: { pipelineName: name, setScalarVariables: needed.length > 0 ? needed : null },
    };
  });
  return graph.isOrchestration ? [...called, ...own] : own;
}

export function offerOf({ kind, path }: Api<"FileEntry">): Offer | undefined {
  const key = { orchestration: "orchestrationJob", transformation: "transformationJob", sync: "sync" }[kind as string];
  return key ? { title: stemOf(path), group: "", help: "", type: `run-${kind}`, parameters: { [key]: path } } : undefined;
}

// The browser shows a drag's data only at the drop, and the canvas must know it sooner.
let dragged: Offer | undefined;

export const draggedOffer = (): Offer | undefined => dragged;

export function startDrag(event: React.DragEvent, offer: Offer | undefined): void {
  dragged = offer;
  event.dataTransfer.setData("application/x-millrace", offer?.title ?? ""); // some browsers drag nothing without it
  event.currentTarget.addEventListener(
    "dragend",
    () => {
      dragged = undefined;
    },
    { once: true },
  );
}
