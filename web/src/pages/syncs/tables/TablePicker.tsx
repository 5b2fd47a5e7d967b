import "./TablePicker.css";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Checkbox, type Option, Select } from "../../../ui/Field";
import { count, number } from "../../../ui/format";
import { Menu } from "../../../ui/Menu";
import { Empty } from "../../../ui/States";
import type { Mode } from "../../settings/project/connections/vendors";
import { isFound, LongTable, Search } from "../parts";
import { MODES, optionsOf } from "../words";
import { type Choice, type Edits, type Selection, type SourceTable, usesCursor } from "./selection";

interface Props {
  tables: SourceTable[];
  /** The choices that the edits start from. */
  selection: Selection;
  modes: Mode[];
  /** Whether the source finds new rows by a column. Files do not. */
  hasCursors: boolean;
  edits: Edits;
  /** `all` tells that every table was ticked, or none, at one stroke. */
  onChange: (edits: Edits, all?: boolean) => void;
}

const withMode = (mode: Mode): Partial<Choice> => (usesCursor(mode) ? { mode } : { mode, cursor: undefined });

export function TablePicker({ tables, selection, modes, hasCursors, edits, onChange }: Props) {
  const [search, setSearch] = useState("");
  const rows = tables.map((table) => ({ table, choice: selection.choiceOf(table, edits) }));
  const found = rows.filter(({ table }) => isFound(search, table.name));
  const edit = (some: typeof rows, change: Partial<Choice>, all?: boolean) => {
    const next = new Map(edits);
    for (const { table } of some) next.set(table.name, { ...next.get(table.name), ...change });
    onChange(next, all);
  };
  const isWhole = found.length === rows.length;
  // A partition would come twice, by itself and in its parent.
  const tickAll = () => edit(isWhole ? rows.filter(({ table }) => !table.byNameOnly) : found, { chosen: true }, isWhole || undefined);
  const ticked = found.filter(({ choice }) => choice.chosen);
  return (
    <div className="picker">
      <div className="row picker-bar">
        <Search label="Search tables" value={search} onChange={setSearch} />
        <Button onClick={tickAll}>{isWhole ? "All" : "All found"}</Button>
        <Button onClick={() => edit(found, { chosen: false }, isWhole ? false : undefined)}>{isWhole ? "None" : "None found"}</Button>
        {modes.length > 1 && (
          <Menu
            trigger={
              <Button disabled={ticked.length === 0}>
                Set the mode of {number(ticked.length)} <ChevronDown />
              </Button>
            }
            actions={modes.map((mode) => ({ label: MODES[mode][0], run: () => edit(ticked, withMode(mode)) }))}
          />
        )}
        <span className="grow" />
        <span className="muted nowrap" role="status">
          {number(rows.filter(({ choice }) => choice.chosen).length)} of {count(rows.length, "table")}
        </span>
      </div>
      <LongTable
        label="Tables of the source"
        rows={found}
        keyOf={({ table }) => table.name}
        empty={<Empty title={rows.length > 0 ? "No table matches" : "The source shows no tables to this user"} />}
        columns={[
          {
            title: "Table",
            kind: "wide",
            cell: (row) => (
              <Checkbox value={row.choice.chosen} onChange={(chosen) => edit([row], { chosen })}>
                <span className="truncate" title={row.table.name}>
                  {row.table.name}
                </span>
                {row.table.byNameOnly && <Badge title="Only taken when it is ticked by itself">View or partition</Badge>}
              </Checkbox>
            ),
          },
          {
            title: "Rows (est.)",
            kind: "number",
            cell: ({ table }) => <span className="muted">{table.rows > 0 ? number(table.rows) : "–"}</span>,
          },
          { title: "Key", cell: (row) => <KeyCell {...row} onChange={(change) => edit([row], change)} /> },
          {
            title: "Mode",
            cell: (row) =>
              row.choice.chosen ? (
                <Select
                  aria-label={`Mode of ${row.table.name}`}
                  options={optionsOf(MODES, modes)}
                  value={row.choice.mode}
                  onChange={(mode) => edit([row], withMode(mode))}
                />
              ) : (
                <span className="picker-blank" />
              ),
          },
          hasCursors && { title: "Cursor", cell: (row) => <CursorCell {...row} onChange={(change) => edit([row], change)} /> },
        ]}
      />
    </div>
  );
}

interface CellProps {
  table: SourceTable;
  choice: Choice;
  onChange: (change: Partial<Choice>) => void;
}

/** A table without a key of its own may be given one column. */
function KeyCell({ table, choice, onChange }: CellProps) {
  const key = choice.key ?? table.key;
  if (!choice.chosen || table.key.length > 0 || key.length > 1 || table.columns.length === 0) {
    return (
      <span className="picker-blank truncate" title={key.join(", ")}>
        {key.join(", ") || "–"}
      </span>
    );
  }
  return (
    <Select
      aria-label={`Key of ${table.name}`}
      options={[["", "None"], ...table.columns.map(({ name }) => name)]}
      value={key[0]}
      onChange={(column) => onChange({ key: column ? [column] : undefined })}
    />
  );
}

const RISES = /^(date|timestamp|timestamptz|int\d+|decimal\(\d+,0\))$/;

function CursorCell({ table, choice, onChange }: CellProps) {
  if (!choice.chosen || !usesCursor(choice.mode)) return <span className="picker-blank" />;
  // SQLite has no type for times, and its tables are in the schema main.
  const columns = table.columns.filter(({ type }) => RISES.test(type) || (type === "text" && table.schema === "main"));
  const options: Option[] = [["", "Automatic"], ...columns.map(({ name }) => name)];
  return (
    <Select
      aria-label={`Cursor of ${table.name}`}
      options={options}
      value={choice.cursor}
      onChange={(cursor) => onChange({ cursor: cursor || undefined })}
    />
  );
}
