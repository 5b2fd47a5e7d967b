// What the user's gestures mean, as edits for the server.

import { itemsOf, textOf } from "../form/values";
import type { Graph } from "./graph";
import type { Component, Edit, Link, Point, Trigger } from "./job";
import { freePlace, PITCH, type Places } from "./layout";

/** The link that a component gets when the next one is only dropped beside it. */
export function usualTrigger(graph: Graph, from: string): Trigger | undefined {
  const [first] = graph.connectorsOf(from);
  return first === "true" && graph.job.links.some((link) => link.from === from && link.on === "true") ? "false" : first;
}

/** A join and its like name their sources in their parameters too. */
function nameSource(graph: Graph, { name, type, spec = type, parameters = {} }: Component, source: string): Edit[] {
  const fields = graph.specOfType(spec)?.fields ?? [];
  const main = fields.find(({ picks }) => picks === "source");
  const others = fields.find(({ cells }) => cells?.[0]?.picks === "source");
  if (main && !textOf(parameters[main.key])) return [{ set: { component: name, parameters: { [main.key]: source } } }];
  if (
    !main ||
    !others ||
    textOf(parameters[main.key]) === source ||
    JSON.stringify(parameters[others.key] ?? "").includes(JSON.stringify(source))
  )
    return [];
  return [{ set: { component: name, parameters: { [others.key]: [...itemsOf(parameters[others.key]), [source, "", "Inner"]] } } }];
}

/** Links two components, in place of any link that cannot stand beside the new one. It throws if there can be none. */
export function connect(graph: Graph, link: Link): Edit[] {
  const { from, to } = link;
  const [target, spec] = [graph.component(to), graph.spec(to)];
  if (!target || from === to) return [];
  if (!graph.takesLinks(spec)) throw new Error(`No link can lead to ${to}, which is a ${spec?.title}.`);
  if (graph.upstreamOf(from).has(to)) throw new Error(`That would make a circle, since ${to} already leads to ${from}.`);
  const replaced = graph.job.links.filter((old) => old.to === to && (old.from === from || spec?.inputs === "one"));
  if (replaced.some((old) => old.from === from && old.on === link.on)) return [];
  return [...replaced.map((unlink) => ({ unlink })), { link }, ...nameSource(graph, target, from)];
}

/** Adds a component, linked to another if it can be. */
export function addAfter(graph: Graph, added: Component, from: string | undefined): Edit[] {
  const on = from !== undefined && graph.takesLinks(graph.specOfType(added.type)) && usualTrigger(graph, from);
  return on ? [{ add: added }, { link: { from, to: added.name, on } }, ...nameSource(graph, added, from)] : [{ add: added }];
}

/** Gives all of one component's transitions, in and out, to another. */
function handOver(graph: Graph, old: string, heir: string): Edit[] {
  const swap = (name: string) => (name === old ? heir : name);
  return graph.job.links
    .filter(({ from, to, on }) => on !== "iterationTarget" && (from === old || to === old))
    .flatMap((link): Edit[] => {
      const moved = { ...link, from: swap(link.from), to: swap(link.to) };
      return moved.from === moved.to || !graph.component(link.to) ? [{ unlink: link }] : [{ unlink: link }, { link: moved }];
    });
}

/** Whether a stack is something to run again and again, and not a mere junction. */
export const canBeWrapped = (graph: Graph, root: string): boolean => graph.connectorsOf(root).includes("success");

/** Makes a stack the target of a wrapper, which takes over its links. The wrapper may have just been added. */
export const wrap = (graph: Graph, wrapper: string, target: string): Edit[] => [
  ...handOver(graph, target, graph.rootOf(wrapper)),
  { link: { from: wrapper, to: target, on: "iterationTarget" } },
];

const wrapperOf = (graph: Graph, name: string) => graph.job.links.find(({ to, on }) => to === name && on === "iterationTarget");

/** Takes a component out of its wrapper, and puts it below. */
export function unwrap(graph: Graph, places: Places, name: string): Edit[] {
  const [unlink, at] = [wrapperOf(graph, name), places.get(graph.rootOf(name))];
  return unlink && at ? [{ unlink }, { move: { component: name, position: freePlace(places, { x: at.x, y: at.y + 1.5 * PITCH.y }) } }] : [];
}

/** Removes one component. What it has wrapped takes its place. */
export function removeOne(graph: Graph, name: string, at: Point | undefined): Edit[] {
  const stack = graph.stackOf(name) ?? [];
  const heir = stack[stack.findIndex((c) => c.name === name) + 1]?.name;
  const outer = wrapperOf(graph, name);
  if (heir === undefined) return [{ remove: name }];
  if (outer) return [{ remove: name }, { link: { ...outer, to: heir } }];
  return [...handOver(graph, name, heir), { remove: name }, ...(at ? [{ move: { component: heir, position: at } }] : [])];
}

/** The components whose validity some edits may have changed by themselves. */
export const touchedBy = (edits: Edit[]): string[] =>
  edits
    .flatMap(({ add, set, rename, link, unlink }) => {
      const ends = link ?? unlink;
      return [add?.name, set?.component, rename?.to, ends?.to, ends?.on === "iterationTarget" ? ends.from : undefined];
    })
    .filter((name) => name !== undefined);
