import { useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field, Select } from "../../ui/Field";
import { Markdown } from "../../ui/Markdown";
import { type Cell, Grid, textCells, titleOf } from "./Grid";
import { labelOf } from "./labels";
import { useScope } from "./scope";
import { cellsOf, type FieldSpec, type GridSource, gridSourceOf, isBlank, itemsOf, type Value, type Values, withCell } from "./values";

/** Chooses the grid variable that the rows come from, and for each cell one of its columns. */
function FromGrid({ cells, source, onChange }: { cells: Cell[]; source: GridSource; onChange: (source: GridSource) => void }) {
  const { grids } = useScope();
  const columns = grids.find(({ name }) => name === source.variable)?.columns?.map(({ name }) => name) ?? [];
  const chosen = cells.map((_, index) => (source.columns.length > 0 ? source.columns[index] : columns[index]) ?? "");
  return (
    <div className="grid-source">
      <Field label="Grid variable">
        <Select
          required
          value={source.variable}
          options={grids.map(({ name }) => name)}
          onChange={(variable) => onChange({ variable, columns: [] })}
        />
      </Field>
      {cells.map(
        (cell, index) =>
          cell.type !== "ignored" && (
            <Field key={cell.key} label={titleOf(cell)}>
              <Select
                value={chosen[index]}
                options={[["", "–"], ...columns]}
                onChange={(column) => onChange({ ...source, columns: chosen.with(index, column) })}
              />
            </Field>
          ),
      )}
    </div>
  );
}

interface DialogProps {
  field: FieldSpec;
  value: Value | undefined;
  /** The row that the field is a cell of. */
  row?: Values;
  onApply: (value: Value) => unknown;
  onClose: () => void;
}

/** Edits a list, rows or a matrix. */
export function GridDialog({ field, value, row, onApply, onClose }: DialogProps) {
  const { headersOf, grids } = useScope();
  const [source, setSource] = useState(gridSourceOf(value));
  const [rows, setRows] = useState(source ? [] : itemsOf(value));
  const [nested, setNested] = useState<{ index: number; cell: Cell }>();
  const [added, setAdded] = useState(0);
  const headers = field.type === "matrix" ? headersOf(field, row) : [];
  const width = Math.max(headers.length, 1 + added, ...rows.map((one) => itemsOf(one).length));
  const matrix = textCells(Array.from({ length: width }, (_, index) => headers[index] || `Column ${index + 1}`));
  const cells = field.type === "list" ? [{ ...field, type: "text" as const, title: "Value" }] : (field.cells ?? matrix);

  const edited = JSON.stringify(source ?? rows) !== JSON.stringify(gridSourceOf(value) ?? itemsOf(value));
  const apply = () => {
    // An empty value can be written in many ways, and looking at it must not change the way.
    if (!edited) return undefined;
    if (source) return onApply({ fromGrid: source.columns.length > 0 ? { ...source } : { variable: source.variable } });
    const kept = field.type === "list" ? rows.flatMap(itemsOf).filter((item) => !isBlank(item)) : rows;
    // A blank row before others may hold a place, as a cross join's condition does.
    const end = field.type === "matrix" ? kept.length : kept.findLastIndex((one) => !isBlank(one)) + 1;
    return onApply(end > 0 ? kept.slice(0, end) : null);
  };
  const extra = (
    <>
      {(source || grids.length > 0) && (
        <Checkbox value={!!source} onChange={(on) => setSource(on ? { variable: grids[0]?.name ?? "", columns: [] } : undefined)}>
          Take it from a grid variable
        </Checkbox>
      )}
      {field.type === "matrix" && headers.length === 0 && !source && <Button onClick={() => setAdded(width)}>Add a column</Button>}
    </>
  );
  const isWide = cells.length > 2 || cells.some(({ type }) => type === "expression");
  return (
    <Dialog
      title={labelOf(field.key)}
      size={isWide ? "large" : "medium"}
      edited={edited}
      onClose={onClose}
      onSubmit={apply}
      submitLabel="Apply"
      extra={extra}
    >
      <Markdown className="muted">{field.help}</Markdown>
      {source ? (
        <FromGrid cells={cells} source={source} onChange={setSource} />
      ) : (
        <Grid within={field.key} cells={cells} rows={rows} onChange={setRows} onOpen={(index, cell) => setNested({ index, cell })} />
      )}
      {!source && field.cells && (
        <dl className="grid-legend">
          {field.cells.map(
            (cell) =>
              cell.type !== "ignored" && (
                <div key={cell.key}>
                  <dt>{labelOf(cell.key)}</dt>
                  <dd>
                    <Markdown>{cell.help}</Markdown>
                  </dd>
                </div>
              ),
          )}
        </dl>
      )}
      {nested && (
        <GridDialog
          field={nested.cell.type === "children" ? { ...nested.cell, type: "rows", cells } : nested.cell}
          row={cellsOf(rows[nested.index], cells)}
          value={cellsOf(rows[nested.index], cells)[nested.cell.key]}
          onApply={(inner) => setRows(rows.with(nested.index, withCell(rows[nested.index], cells, nested.cell, inner)))}
          onClose={() => setNested(undefined)}
        />
      )}
    </Dialog>
  );
}
