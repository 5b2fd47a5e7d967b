import { useEditor } from "../editor";
import { addAfter, canBeWrapped, usualTrigger, wrap } from "../model/edits";
import type { Graph } from "../model/graph";
import type { Point, Trigger } from "../model/job";
import { freePlace, PITCH, type Places, pin, rightOf, snap, TILE } from "../model/layout";
import type { Offer } from "./offers";
import { useReveal } from "./viewport";

/** Where a new component goes, and how it joins the stack that is near. */
export interface Landing {
  at: Point;
  near?: { root: string; how: "around" | "inside" | Trigger };
}

/** The stack that a component at a place would lie on. */
export const stackAt = (places: Places, at: Point, except?: string): string | undefined =>
  [...places].find(([name, { x, y }]) => name !== except && Math.abs(x - at.x) < TILE && Math.abs(y - at.y) < TILE)?.[0];

/** For a component that is put on a stack, or added while that is selected. */
export function landingOn(graph: Graph, places: Places, offer: Offer, root: string): Landing {
  const spec = graph.specOfType(offer.type);
  const at = places.get(root) ?? { x: 0, y: 0 };
  if (graph.emptyWrapper(root)) return { at, near: { root, how: "inside" } };
  if (spec?.wraps && canBeWrapped(graph, root)) return { at, near: { root, how: "around" } };
  const how = graph.takesLinks(spec) && usualTrigger(graph, root);
  if (!how) return { at: freePlace(places, at) };
  const frames = (graph.stackOf(root)?.length ?? 1) - 1 + (spec?.wraps ? 1 : 0);
  return { at: freePlace(places, rightOf({ x: at.x + 32 * frames, y: at.y })), near: { root, how } };
}

/** For a component that is dropped at a place. Just right of another, it is linked to that. */
export function landingAt(graph: Graph, places: Places, offer: Offer, at: Point): Landing {
  const under = stackAt(places, at);
  if (under !== undefined) return landingOn(graph, places, offer, under);
  const distance = ({ x, y }: Point) =>
    at.x - x < TILE || at.x - x > 1.6 * PITCH.x || Math.abs(at.y - y) > 1.2 * PITCH.y ? Infinity : at.x - x + 2 * Math.abs(at.y - y);
  const [nearest] = [...places]
    .filter(([name, place]) => distance(place) < Infinity && usualTrigger(graph, name))
    .sort(([, a], [, b]) => distance(a) - distance(b));
  const how = nearest && graph.takesLinks(graph.specOfType(offer.type)) && usualTrigger(graph, nearest[0]);
  if (!how) return { at: snap(at) };
  const [root, { y }] = nearest;
  return { at: { ...snap(at), ...(Math.abs(at.y - y) < TILE / 2 && { y }) }, near: { root, how } };
}

/** Gives a way to add a component, which is then selected. */
export function useLand(): (offer: Offer, landing: Landing) => Promise<void> {
  const { edit, select, places } = useEditor();
  const reveal = useReveal();
  return async ({ title, type, parameters }, { at, near }) => {
    let name = title;
    const added = await edit((graph) => {
      name = graph.freeName(title);
      const add = { name, type, parameters, position: at };
      const pins = pin(graph, places);
      if (near?.how === "around") return [...pins, { add }, ...wrap(graph, name, near.root)];
      if (near?.how === "inside") return [...pins, { add }, ...wrap(graph, graph.emptyWrapper(near.root) ?? near.root, name)];
      return [...pins, ...addAfter(graph, add, near?.root)];
    });
    if (!added) return;
    select({ components: [name] });
    reveal(at);
  };
}
