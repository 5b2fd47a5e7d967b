import { X } from "lucide-react";
import { IconButton } from "../../ui/Button";
import { Select } from "../../ui/Field";
import { TRIGGERS } from "../canvas/StackView";
import { useEditor } from "../editor";
import { canBeWrapped, connect, unwrap, wrap } from "../model/edits";
import type { Link, Trigger } from "../model/job";

/** A component's links as a list. It serves the keyboard, and links to components that are gone, which cannot be drawn. */
export function Links({ name }: { name: string }) {
  const { graph, places, draft, edit, select } = useEditor();
  const { isOrchestration } = graph;
  const links = graph.job.links.filter(({ from, to }) => (isOrchestration ? from : to) === name);
  const otherEnd = ({ from, to }: Link) => (isOrchestration ? to : from);
  const others = graph.stacks.map(([root]) => root.name).filter((root) => root !== graph.rootOf(name));

  const outgoing: Trigger[] = [
    ...(graph.emptyWrapper(name) === name ? ["iterationTarget" as const] : []),
    ...(graph.rootOf(name) === name ? graph.connectorsOf(name) : []),
  ];
  const triggers = isOrchestration ? outgoing : graph.takesLinks(graph.spec(name)) ? ["source" as const] : [];
  const candidatesFor = (on: Trigger) =>
    others.filter((other) =>
      on === "source"
        ? graph.connectorsOf(other).length > 0
        : on === "iterationTarget"
          ? canBeWrapped(graph, other)
          : graph.takesLinks(graph.spec(other)),
    );
  const add = (on: Trigger, other: string) =>
    edit((now) =>
      on === "iterationTarget"
        ? wrap(now, name, other)
        : connect(now, on === "source" ? { from: other, to: name, on } : { from: name, to: other, on }),
    );
  const remove = (link: Link) =>
    edit((now) => (link.on === "iterationTarget" && now.component(link.to) ? unwrap(now, places, link.to) : [{ unlink: link }]));

  if (links.length === 0 && (!draft || triggers.length === 0)) return null;
  return (
    <section className="stack tight inspector-section">
      <h3>{isOrchestration ? "What follows" : "Inputs"}</h3>
      {links.map((link) => (
        <div key={`${link.on} ${otherEnd(link)}`} className="row inspector-link" data-on={link.on}>
          {isOrchestration && <span>{TRIGGERS[link.on]}</span>}
          <button type="button" className="grow truncate" onClick={() => select({ components: [otherEnd(link)] })}>
            {otherEnd(link)}
          </button>
          {draft && <IconButton small icon={X} label={`Unlink ${otherEnd(link)}`} onClick={() => remove(link)} />}
        </div>
      ))}
      {draft &&
        triggers.map((on) => {
          const label = on === "source" ? "Take rows from…" : on === "iterationTarget" ? "Wrap…" : `${TRIGGERS[on]}, run…`;
          return (
            <Select
              key={on}
              className="muted"
              aria-label={label}
              value=""
              options={[["", label], ...candidatesFor(on)]}
              onChange={(other) => add(on, other)}
            />
          );
        })}
    </section>
  );
}
