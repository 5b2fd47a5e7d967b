import { useState } from "react";
import type { Api } from "../../api/client";
import { Dialog } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { Grid, textCells } from "./Grid";
import { textRows, type Variable } from "./VariableDialog";

export type Values = Api<"LaunchValues">;

/** Runs a job once with other values. Only those that were changed are sent. */
export function RunWithDialog({
  variables,
  onRun,
  onClose,
}: {
  variables: Variable[];
  onRun: (values: Values) => unknown;
  onClose: () => void;
}) {
  const [scalars, setScalars] = useState(new Map<string, string>());
  const [grids, setGrids] = useState(new Map<string, string[][]>());
  const settable = variables.filter(({ visibility }) => visibility !== "PRIVATE");
  const run = () => onRun({ variables: Object.fromEntries(scalars), grids: Object.fromEntries(grids) });
  return (
    <Dialog title="Run with variables" size="medium" onClose={onClose} onSubmit={run} submitLabel="Run">
      {settable.length === 0 && <p className="muted">This job has no public variables.</p>}
      {settable.map(({ name, type, description, value, columns = [], rows = [] }) =>
        type === "GRID" ? (
          <fieldset key={name} className="property-block">
            <legend>{name}</legend>
            <Grid
              within=""
              cells={textCells(columns.map((column) => column.name))}
              rows={grids.get(name) ?? rows}
              onChange={(typed) => setGrids(new Map(grids).set(name, textRows(typed, columns.length)))}
            />
          </fieldset>
        ) : (
          <Field key={name} label={name} hint={description}>
            <Input value={scalars.get(name) ?? value} onChange={(typed) => setScalars(new Map(scalars).set(name, typed))} />
          </Field>
        ),
      )}
    </Dialog>
  );
}
