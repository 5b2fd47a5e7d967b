// How lists and rows look in the narrow form. GridDialog edits them in full.

import { Grid3x3, X } from "lucide-react";
import { useState } from "react";
import { Combobox } from "../../ui/Combobox";
import { useField } from "../../ui/Field";
import { count } from "../../ui/format";
import { useScope } from "./scope";
import { cellsOf, counts, type FieldSpec, gridSourceOf, isBlank, itemsOf, textOf, type Value } from "./values";

const MOST_SHOWN = 6;

interface ListProps {
  field: FieldSpec;
  within?: string;
  value: Value | undefined;
  /** Absent if the list cannot be changed. It is given the items as they are when the change is made. */
  onChange?: (change: (items: Value[]) => Value[]) => void;
}

export function ListControl({ field, within, value, onChange }: ListProps) {
  const [typed, setTyped] = useState("");
  const items = itemsOf(value).map(textOf);
  const others = useScope()
    .suggest(field, within)
    .filter((one) => !items.includes(one.value));
  const add = (...added: string[]) => {
    setTyped("");
    if (added.some(Boolean)) onChange?.((now) => [...now, ...added.filter((item) => !now.includes(item))]);
  };
  return (
    <>
      {items.length > 0 && (
        <ul className="chips">
          {[...new Set(items)].map((item) => (
            <li key={item}>
              <span className="truncate">{item}</span>
              {onChange && (
                <button
                  type="button"
                  aria-label={`Remove ${item}`}
                  onClick={() => onChange((now) => now.filter((other) => textOf(other) !== item))}
                >
                  <X />
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      {onChange ? (
        <Combobox
          value={typed}
          placeholder="Add…"
          suggestions={others}
          onChange={setTyped}
          onPick={add}
          onBlur={() => add(typed)}
          onKeyDown={(event) => event.key === "Enter" && !event.currentTarget.getAttribute("aria-activedescendant") && add(typed)}
        />
      ) : (
        items.length === 0 && <span className="muted">None</span>
      )}
    </>
  );
}

function summaryOf(row: Value, cells: FieldSpec[] | undefined): string {
  const values = cells && cellsOf(row, cells);
  const shown = cells && values ? cells.filter((cell) => counts(cell, cells, values)).map(({ key }) => values[key]) : itemsOf(row);
  return shown
    .filter((cell) => !isBlank(cell))
    .map(textOf)
    .join(" · ");
}

/** The first rows, as a button that opens all. Without onOpen, all are shown. */
export function RowsSummary({ field, value, onOpen }: { field: FieldSpec; value: Value | undefined; onOpen?: () => void }) {
  const source = gridSourceOf(value);
  const lines = itemsOf(value).map((row, index) => ({ index, text: summaryOf(row, field.cells) }));
  const shown = onOpen && lines.length > MOST_SHOWN ? lines.slice(0, MOST_SHOWN - 1) : lines;
  return (
    <button type="button" className="rows-summary" {...useField()} disabled={!onOpen} onClick={onOpen}>
      {source ? (
        <span className="row">
          <Grid3x3 /> From the grid {source.variable}
        </span>
      ) : (
        shown.map(({ index, text }) => (
          <span key={index} className="truncate" title={text}>
            {text || "–"}
          </span>
        ))
      )}
      {shown.length < lines.length && <span className="muted">and {count(lines.length - shown.length, "more row")}</span>}
      {lines.length === 0 && <span className="rows-none">{onOpen ? "Add rows…" : "None"}</span>}
    </button>
  );
}
