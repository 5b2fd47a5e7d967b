import { ListOrdered, ListPlus, Maximize2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { sentence } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import type { Problem } from "../model/validation";
import { CodeDialog } from "./CodeDialog";
import { ListControl, RowsSummary } from "./Collections";
import { GridDialog } from "./GridDialog";
import { labelOf } from "./labels";
import { isToggle, languageOf, ScalarControl } from "./ScalarControl";
import { useScope } from "./scope";
import { useTyping } from "./typing";
import {
  blockOf,
  cellsOf,
  counts,
  type FieldSpec,
  gridSourceOf,
  isBlank,
  itemsOf,
  textOf,
  type Value,
  type Values,
  withCell,
} from "./values";

/** Makes a new value from the one that the job has when the change's turn comes. null removes the key. */
export type Update = (change: (old: Value | undefined) => Value) => Promise<unknown>;

export const isAbout = (problem: Problem, { key, aliases = [] }: FieldSpec): boolean =>
  [key, ...aliases].includes(problem.field.split(".")[0] ?? "");

interface Shared {
  /** The key of the block that the fields are in. */
  within?: string;
  problems: Problem[];
  showHelp: boolean;
}

function Property({
  field,
  within,
  value,
  problems,
  showHelp,
  update,
}: Shared & { field: FieldSpec; value: Value | undefined; update?: Update }) {
  const { type, suggest } = useScope();
  const [open, setOpen] = useState(false);
  const set = (next: Value) => update?.(() => (next === "" ? null : next));
  const apply = async (next: Value) => {
    if (!(await set(next))) throw new Error("The property was not changed.");
  };
  const typing = useTyping(textOf(value), set);
  const label = labelOf(field.key);
  const isCollection = ["list", "rows", "matrix"].includes(field.type);
  const language = isCollection ? undefined : languageOf(field, value, type);
  const isList = field.type === "list" && !gridSourceOf(value);
  const changeItems =
    update && ((change: (items: Value[]) => Value[]) => update((old) => (isBlank(change(itemsOf(old))) ? null : change(itemsOf(old)))));
  const missing = isList && field.picks === "column" ? suggest(field, within).filter((one) => !itemsOf(value).includes(one.value)) : [];

  const messages = problems.map(({ field: at, message }) =>
    at.includes(".") ? `${labelOf(at.slice(at.lastIndexOf(".") + 1))}: ${message}` : sentence(message),
  );
  const isFaulty = problems.some(({ isFault }) => isFault);
  const note =
    messages.length > 0 ? (
      <span className="prose property-warning">{messages.join("\n")}</span>
    ) : (
      showHelp && <Markdown>{field.help}</Markdown>
    );
  const aside = update && (
    <>
      {missing.length > 1 && (
        <IconButton
          small
          icon={ListPlus}
          label="Add all columns"
          onClick={() => changeItems?.((items) => [...items, ...missing.map((one) => one.value)])}
        />
      )}
      {isList && <IconButton small icon={ListOrdered} label={`Arrange: ${label}`} onClick={() => setOpen(true)} />}
      {language && <IconButton small icon={Maximize2} label={`Enlarge: ${label}`} onClick={() => setOpen(true)} />}
    </>
  );
  return (
    <div className="property" data-toggle={isToggle(field, value) || undefined} data-faulty={isFaulty || undefined}>
      <Field label={label} aside={aside} hint={note} error={isFaulty && [...new Set(messages)].join("\n")}>
        {isList ? (
          <ListControl field={field} within={within} value={value} onChange={changeItems} />
        ) : isCollection ? (
          <RowsSummary field={field} value={value} onOpen={update && (() => setOpen(true))} />
        ) : (
          <ScalarControl
            field={field}
            within={within}
            label={label}
            readOnly={!update}
            value={typing.value}
            onChange={typing.onChange}
            onFinish={typing.finish}
          />
        )}
      </Field>
      {open && language && (
        <CodeDialog title={label} language={language} value={typing.value} onApply={apply} onClose={() => setOpen(false)} />
      )}
      {open && isCollection && <GridDialog field={field} value={value} onApply={apply} onClose={() => setOpen(false)} />}
    </div>
  );
}

interface FieldsProps extends Shared {
  fields: FieldSpec[];
  values: Values;
  /** Absent if nothing can be changed. */
  updaterOf?: (field: FieldSpec) => Update;
}

/** Lets the cells of a block be changed, given a way to change the block. */
export const updaterWithin =
  (cells: FieldSpec[], update: Update) =>
  (cell: FieldSpec): Update =>
  (change) =>
    update((old) => {
      const block = blockOf(old, cells);
      const next = withCell(block, cells, cell, change(cellsOf(block, cells)[cell.key]));
      return isBlank(next) ? null : next;
    });

/** The problems of a block's cells, each with its field counted from there. */
export const problemsWithin = (problems: Problem[]): Problem[] =>
  problems.map((problem) => ({ ...problem, field: problem.field.split(".").slice(1).join(".") }));

/** The vendor has a table before its schema, but the schema decides which tables there are to pick. */
function schemaFirst(fields: FieldSpec[]): FieldSpec[] {
  const table = fields.findIndex(({ picks }) => picks === "table");
  const schema = fields.find(({ picks }, index) => picks === "schema" && table >= 0 && index > table);
  return schema ? fields.filter((field) => field !== schema).toSpliced(table, 0, schema) : fields;
}

/** A form made from specs. */
export function Fields({ fields, values, updaterOf, problems, ...shared }: FieldsProps) {
  return schemaFirst(fields)
    .filter((field) => counts(field, fields, values))
    .map((field) => {
      const { key, type, cells = [] } = field;
      const own = problems.filter((problem) => isAbout(problem, field));
      const update = updaterOf?.(field);
      if (type !== "block") return <Property key={key} {...shared} field={field} value={values[key]} problems={own} update={update} />;
      const inner = problemsWithin(own);
      return (
        <fieldset key={key} className="property-block stack">
          <legend>{labelOf(key)}</legend>
          {inner.map(
            ({ field: at, message }) =>
              !cells.some((cell) => cell.key === at.split(".")[0]) && (
                <p key={message} className="field-error prose">
                  {sentence(message)}
                </p>
              ),
          )}
          <Fields
            {...shared}
            within={key}
            fields={cells}
            values={cellsOf(blockOf(values[key], cells), cells)}
            problems={inner}
            updaterOf={update && updaterWithin(cells, update)}
          />
        </fieldset>
      );
    });
}
