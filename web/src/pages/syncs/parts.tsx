// Small parts that the pages of syncs share.

import "./syncs.css";
import { ArrowRight } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { Button } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { number } from "../../ui/format";
import { Table } from "../../ui/Table";
import { targetOf } from "./words";

export function Name({ children }: { children: string }) {
  return (
    <span className="sync-name" title={children}>
      {children}
    </span>
  );
}

export function Ends({ sync }: { sync: { from?: string; to?: string } }) {
  if (!sync.from) return <span className="bad">Its file cannot be read</span>;
  return (
    <span className="row sync-ends" title={`From ${sync.from} to ${targetOf(sync)}`}>
      <span className="truncate">{sync.from}</span>
      <ArrowRight role="img" aria-label="to" />
      <span className="truncate">{targetOf(sync)}</span>
    </span>
  );
}

export function Search({ label, value, onChange }: { label: string; value: string; onChange: (text: string) => void }) {
  return (
    <Input
      type="search"
      className="sync-search grow"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={onChange}
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()} // it may stand in a form
    />
  );
}

export const isFound = (search: string, text: string): boolean => text.toLowerCase().includes(search.trim().toLowerCase());

const FIRST_ROWS = 100;

/** A table that draws only its first rows, since a sync may have thousands. */
export function LongTable<Row>({ rows, ...table }: ComponentProps<typeof Table<Row>>) {
  const [limit, setLimit] = useState(FIRST_ROWS);
  return (
    <>
      <Table rows={rows.slice(0, limit)} {...table} />
      {rows.length > limit && (
        <div className="row sync-more">
          <span className="muted small">
            {number(limit)} of {number(rows.length)}
          </span>
          <Button small kind="quiet" onClick={() => setLimit(limit + 4 * FIRST_ROWS)}>
            Show more
          </Button>
        </div>
      )}
    </>
  );
}
