import type { Api } from "../../api/client";
import { cx } from "../../ui/cx";
import { number } from "../../ui/format";
import { Empty } from "../../ui/States";
import { Table } from "../../ui/Table";
import { TableState } from "../syncs/state";

/** What one run of a sync did to each table. Those in trouble come first. */
export function SyncTables({ tables, isGoingOn }: { tables: Api<"TableResult">[]; isGoingOn: boolean }) {
  return (
    <Table
      label="Tables"
      rows={tables.toSorted((a, b) => Number(b.status === "stale") - Number(a.status === "stale"))}
      keyOf={({ name }) => name}
      empty={<Empty title={isGoingOn ? "It has not reported on its tables yet" : "It reported on no table"} />}
      columns={[
        {
          title: "Table",
          kind: "wide",
          cell: ({ name, target, status, message }) => (
            <>
              <div className="truncate" title={name}>
                {name}
                {target && target !== name && <span className="muted"> to {target}</span>}
              </div>
              {message && <div className={cx("prose small", status === "stale" ? "bad" : "muted")}>{message}</div>}
            </>
          ),
        },
        { title: "State", cell: ({ status }) => <TableState status={status} /> },
        { title: "Mode", cell: ({ mode }) => mode },
        { title: "Emitted", kind: "number", cell: ({ emitted }) => number(emitted) },
        { title: "Committed", kind: "number", cell: ({ committed }) => number(committed) },
        {
          title: "Rejected",
          kind: "number",
          cell: ({ rejected }) => <span className={rejected ? "bad" : "muted"}>{number(rejected)}</span>,
        },
      ]}
    />
  );
}
