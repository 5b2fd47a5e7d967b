import "./Table.css";
import { useState } from "react";
import type { Api } from "../api/client";
import { Button } from "./Button";
import { number } from "./format";

const PAGE = 250;
const LONGEST = 2000;

/** One line of a value, with its line breaks made visible. */
const shorten = (value: string) => value.slice(0, LONGEST).replace(/\r?\n/g, "↵") + (value.length > LONGEST ? "…" : "");

/** Rows from the warehouse. Each value is its exact text, and NULL looks like no text can. */
export function ResultTable({ label, columns, rows }: { label: string; columns: Api<"ResultColumn">[]; rows: (string | null)[][] }) {
  const [limit, setLimit] = useState(PAGE);
  const numbered = columns.map((column, at) => ({ ...column, at, kind: column.isNumber ? "number" : undefined }));
  const shown = rows.slice(0, limit).map((values, index) => ({ values, ordinal: index + 1 }));
  return (
    <div className="table-frame grow">
      <table className="table rows" aria-label={label}>
        <thead>
          <tr>
            <th aria-hidden />
            {numbered.map(({ at, kind, name, type }) => (
              <th key={at} data-kind={kind}>
                {name} <small>{type}</small>
              </th>
            ))}
            <th aria-hidden />
          </tr>
        </thead>
        <tbody>
          {shown.map(({ values, ordinal }) => (
            <tr key={ordinal}>
              <td className="rows-number" aria-hidden>
                {ordinal}
              </td>
              {numbered.map(({ at, kind }) => {
                const value = values[at] ?? null;
                return (
                  <td key={at} data-kind={kind} title={value && value.length > 40 ? value.slice(0, LONGEST) : undefined}>
                    {value === null ? <i>NULL</i> : shorten(value)}
                  </td>
                );
              })}
              <td aria-hidden />
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <Button kind="quiet" onClick={() => setLimit(limit + 4 * PAGE)}>
          Show more of the {number(rows.length)} rows
        </Button>
      )}
    </div>
  );
}
