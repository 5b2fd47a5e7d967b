import { CircleQuestionMark, SquareArrowOutUpRight, Trash2 } from "lucide-react";
import { Link } from "wouter";
import { Badge } from "../../ui/Badge";
import { IconButton } from "../../ui/Button";
import { Checkbox, Field, Input } from "../../ui/Field";
import { sentence } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { Notice } from "../../ui/Notice";
import { useStored } from "../../ui/stored";
import { addressOfChild } from "../canvas/CanvasMenu";
import { ComponentIcon } from "../canvas/icons";
import { VALIDITIES } from "../canvas/StackView";
import { type Editor, useEditor } from "../editor";
import type { Component } from "../model/job";
import { Fields, isAbout, type Update } from "./Fields";
import { Links } from "./Links";
import { ScopeContext, useComponentScope } from "./scope";
import { useTyping } from "./typing";
import { counts, type FieldSpec, isBlank, textOf } from "./values";

/** Lets the keys of a component's parameters, or its other keys, be changed. */
export function updaterIn(
  { identities, draft, edit }: Editor,
  name: string,
  section: "parameters" | "other",
): ((field: Pick<FieldSpec, "key">) => Update) | undefined {
  if (!draft) return undefined;
  const identity = identities.of(name);
  return ({ key }) =>
    (change) =>
      edit((graph) => {
        const component = graph.component(identity.name);
        return component ? [{ set: { component: component.name, [section]: { [key]: change(component[section]?.[key]) } } }] : [];
      });
}

/** The first sentence, and the rest on demand. */
function About({ help }: { help: string }) {
  const [first = "", ...rest] = help.split(/(?<=\.) (?=[A-Z`])/);
  if (rest.length === 0) return <Markdown className="muted small">{first}</Markdown>;
  return (
    <details className="about muted small">
      <summary>{first.replaceAll("`", "")}</summary>
      <Markdown>{rest.join(" ")}</Markdown>
    </details>
  );
}

const TONES = { unknown: "plain", pending: "warn", valid: "good", invalid: "bad" } as const;

export function ComponentForm({ component }: { component: Component }) {
  const editor = useEditor();
  const { graph, identities, draft, edit, validation } = editor;
  const { name, type, skipped, parameters = {}, other = {} } = component;
  const spec = graph.spec(name);
  const fields = spec?.fields ?? [];
  const [showHelp, setShowHelp] = useStored("show help", true);
  const identity = identities.of(name);
  const naming = useTyping(name, (to) => to.trim() && edit(() => [{ rename: { component: identity.name, to: to.trim() } }]));
  const scope = useComponentScope(component);

  const problems = validation.problems.filter((problem) => problem.component === name);
  const timeout =
    graph.isOrchestration && spec && spec.group !== "Flow" ? graph.palette.otherFields.filter(({ key }) => key === "timeout") : [];
  const shown = [...fields.filter((field) => counts(field, fields, parameters)), ...timeout];
  const unplaced = problems.filter(
    (problem) => !shown.some((field) => isAbout(problem, field)) && (problem.isFault || problem.code !== "unused" || problem.field !== ""),
  );
  const unknown = Object.entries(parameters).filter(([key, value]) => !isBlank(value) && !fields.some((field) => field.key === key));
  const validity = validation.validityOf(name);
  const child = addressOfChild(editor, component);
  const setParameter = updaterIn(editor, name, "parameters");

  return (
    <ScopeContext value={scope}>
      <header className="row">
        <ComponentIcon type={spec?.type} group={spec?.group} />
        <h2 className="grow truncate">{spec?.title ?? type}</h2>
        <Badge tone={TONES[validity]}>{VALIDITIES[validity]}</Badge>
        <IconButton
          small
          icon={CircleQuestionMark}
          label={showHelp ? "Hide the help" : "Show the help"}
          onClick={() => setShowHelp(!showHelp)}
        />
      </header>
      <div className="inspector-body stack">
        {showHelp && spec && <About help={spec.help} />}
        {unplaced.map(({ field, message, isFault }) => (
          <Notice key={field + message} tone={isFault ? "bad" : "warn"}>
            {field && !["type", "sources", "transitions", "iterationTarget"].includes(field) ? `${field}: ${message}` : sentence(message)}
          </Notice>
        ))}
        <Field label="Name">
          <Input
            disabled={!draft}
            value={naming.value}
            onChange={naming.onChange}
            onBlur={naming.finish}
            onKeyDown={(event) => event.key === "Enter" && naming.finish()}
          />
        </Field>
        <Fields fields={fields} values={parameters} problems={problems} showHelp={showHelp} updaterOf={setParameter} />
        {child && (
          <Link href={child} className="row">
            <SquareArrowOutUpRight /> Open it
          </Link>
        )}
        {unknown.length > 0 && (
          <section className="stack tight inspector-section">
            <h3>{spec ? "Other keys" : "Parameters, kept as they are"}</h3>
            {unknown.map(([key, value]) => (
              <div key={key} className="row">
                <code className="grow truncate" title={textOf(value)}>
                  {key}: {textOf(value)}
                </code>
                {spec && setParameter && (
                  <IconButton small icon={Trash2} label={`Remove ${key}`} onClick={() => setParameter({ key })(() => null)} />
                )}
              </div>
            ))}
          </section>
        )}
        {graph.isOrchestration && spec?.type !== "start" && (
          <section className="stack inspector-section">
            <Fields fields={timeout} values={other} problems={problems} showHelp={showHelp} updaterOf={updaterIn(editor, name, "other")} />
            <Checkbox disabled={!draft} value={skipped} onChange={(on) => edit(() => [{ set: { component: identity.name, skipped: on } }])}>
              Skip this step
            </Checkbox>
          </section>
        )}
        <Links name={name} />
      </div>
    </ScopeContext>
  );
}
