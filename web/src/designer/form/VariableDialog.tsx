import { useState } from "react";
import type { Api } from "../../api/client";
import { Dialog } from "../../ui/Dialog";
import { Field, Input, Select, TextArea } from "../../ui/Field";
import { count } from "../../ui/format";
import { type Cell, Grid, textCells } from "./Grid";
import { itemsOf, textOf, type Value } from "./values";

export type Variable = Api<"Variable">;

const SCALARS = ["TEXT", "NUMBER", "DATETIME"] as const;

const COLUMN_CELLS: Cell[] = [
  { key: "name", title: "Column", type: "text", help: "" },
  { key: "type", title: "Column type", type: "text", help: "", default: "TEXT", choices: SCALARS.map((type) => [type]) },
];

export const textRows = (rows: Value[], width: number): string[][] =>
  rows.map((row) => Array.from({ length: width }, (_, index) => textOf(itemsOf(row)[index])));

/** A variable's default in a few words. */
export const defaultOf = ({ type, value = "", columns = [], rows = [] }: Variable): string =>
  type === "GRID" ? `${count(columns.length, "column")}, ${count(rows.length, "row")}` : value;

/** Keeps each column's values with it when the columns are moved or removed. */
function realign(rows: string[][], old: Api<"GridColumn">[], next: Api<"GridColumn">[]): string[][] {
  const isRenamed = (index: number) => next.length === old.length && !next.some(({ name }) => name === old[index]?.name);
  const from = next.map(({ name }, index) =>
    old[index]?.name === name || isRenamed(index) ? index : old.findIndex((was) => was.name === name),
  );
  return rows.map((row) => from.map((index) => row[index] ?? ""));
}

interface Props {
  /** Absent for a new one. */
  variable?: Variable;
  /** The names that it cannot take. */
  taken: string[];
  /** An environment's are shared unless they say otherwise, and have no visibility. */
  owner: "job" | "environment";
  onSave: (variable: Variable) => unknown;
  onClose: () => void;
}

export function VariableDialog({ variable, taken, owner, onSave, onClose }: Props) {
  const [v, setVariable] = useState<Variable>(
    variable ?? { name: "", type: "TEXT", visibility: "PUBLIC", scope: owner === "job" ? "COPIED" : "SHARED" },
  );
  const set = (change: Partial<Variable>) => setVariable({ ...v, ...change });
  const { columns = [], rows = [] } = v;
  const isGrid = v.type === "GRID";
  const isTaken = v.name !== variable?.name && taken.includes(v.name);
  const setColumns = (typed: Value[]) => {
    const next = textRows(typed, 2).map(([name = "", type]) => ({ name, type: SCALARS.find((known) => known === type) ?? "TEXT" }));
    set({ columns: next, rows: realign(rows, columns, next) });
  };
  const save = () => onSave(isGrid ? { ...v, value: undefined } : { ...v, columns: undefined, rows: undefined });
  return (
    <Dialog
      title={variable ? `Variable ${variable.name}` : "New variable"}
      size="medium"
      onClose={onClose}
      onSubmit={save}
      submitLabel={owner === "job" ? "Apply" : "Save"}
      submitDisabled={isTaken}
    >
      <div className="columns">
        <Field
          label="Name"
          error={isTaken && "Another variable has that name."}
          hint={variable && v.name !== variable.name && "What uses the old name is not changed."}
        >
          <Input required value={v.name} onChange={(name) => set({ name })} />
        </Field>
        <Field label="Type">
          <Select
            value={v.type}
            options={[
              ["TEXT", "Text"],
              ["NUMBER", "Number"],
              ["DATETIME", "Date and time"],
              ["GRID", "Grid"],
            ]}
            onChange={(type) => set({ type })}
          />
        </Field>
      </div>
      {isGrid ? (
        <>
          <fieldset className="property-block">
            <legend>Columns</legend>
            <Grid within="" cells={COLUMN_CELLS} rows={columns.map(({ name, type }) => [name, type])} onChange={setColumns} />
          </fieldset>
          {columns.length > 0 && (
            <fieldset className="property-block">
              <legend>Default rows</legend>
              <Grid
                within=""
                cells={textCells(columns.map(({ name }) => name))}
                rows={rows}
                onChange={(typed) => set({ rows: textRows(typed, columns.length) })}
              />
            </fieldset>
          )}
        </>
      ) : (
        <Field
          label={owner === "job" ? "Default value" : "Value"}
          hint={v.type === "DATETIME" && "Such as 2026-01-31 14:00:00, in UTC unless it names a zone."}
        >
          {variable?.value?.includes("\n") ? (
            <TextArea value={v.value} onChange={(value) => set({ value })} />
          ) : (
            <Input value={v.value} onChange={(value) => set({ value })} />
          )}
        </Field>
      )}
      <div className="columns">
        <Field label="In parallel branches">
          <Select
            value={v.scope}
            options={[
              ["COPIED", "Copied: each has its own"],
              ["SHARED", "Shared: all see one value"],
            ]}
            onChange={(scope) => set({ scope })}
          />
        </Field>
        {owner === "job" && (
          <Field label="Visibility">
            <Select
              value={v.visibility}
              options={[
                ["PUBLIC", "Public: callers can set it"],
                ["PRIVATE", "Private to this job"],
              ]}
              onChange={(visibility) => set({ visibility })}
            />
          </Field>
        )}
      </div>
      <Field label="Description">
        <Input value={v.description} onChange={(description) => set({ description })} />
      </Field>
    </Dialog>
  );
}
