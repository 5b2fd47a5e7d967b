import "./Table.css";
import type { Key, ReactNode } from "react";
import { useLocation } from "wouter";
import { cx } from "./cx";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** A number stands at the right. Actions do too, under no visible title. Wide takes the room that is left, and is cut to it. */
  kind?: "number" | "actions" | "wide";
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  /** What is false is left out. */
  columns: (Column<Row> | false)[];
  keyOf: (row: Row, index: number) => Key;
  /** Where a click on the row leads. For the keyboard, a cell should link there too. */
  hrefOf?: (row: Row) => string;
  /** Shown in place of a table without rows. */
  empty?: ReactNode;
}

export function Table<Row>({ label, rows, columns, keyOf, hrefOf, empty }: Props<Row>) {
  const [, navigate] = useLocation();
  if (rows.length === 0 && empty) return empty;
  const shown = columns.filter((column) => !!column);
  const follow = (row: Row) => (event: React.MouseEvent<HTMLElement>) => {
    const target = event.target as Element;
    const isOwn = event.currentTarget.contains(target) && !target.closest("a, button, input, select, label");
    if (hrefOf && isOwn && !getSelection()?.toString()) navigate(hrefOf(row));
  };
  return (
    <div className="table-frame">
      <table className={cx("table", hrefOf && "table-linked")} aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, kind }) => (
              <th key={title} data-kind={kind}>
                <span className={kind === "actions" ? "unseen" : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)} onClick={follow(row)}>
              {shown.map(({ title, kind, cell }) => (
                <td key={title} data-kind={kind}>
                  {kind === "actions" ? <div className="row">{cell(row)}</div> : cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
