import { RotateCcw } from "lucide-react";
import { useState } from "react";
import type { Api } from "../../../api/client";
import type { Run } from "../../../api/liveRun";
import { useParameter } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { IconButton } from "../../../ui/Button";
import { type Option, Select } from "../../../ui/Field";
import { dateTime, number, sentence } from "../../../ui/format";
import { Card } from "../../../ui/Page";
import { Empty } from "../../../ui/States";
import { isFound, LongTable, Name, Search } from "../parts";
import { type Status, useReport } from "../queries";
import { TableState } from "../state";
import { type Resync, ResyncDialog } from "./resync";

type TableResult = Api<"TableResult">;

export const totalOf = (tables: TableResult[], of: "emitted" | "committed" | "rejected"): number =>
  tables.reduce((sum, table) => sum + table[of], 0);

const WORST_FIRST = ["stale", "copying", "catching-up", "ignored", "live", "dropped"];

interface Props {
  status: Status;
  runs: Run[];
  /** The run whose counts are shown. Blank for the totals. */
  run: string;
  onRun: (id: string) => void;
  resync: Resync;
}

export function TablesCard({ status, runs, run, onRun, resync }: Props) {
  const { may } = useSession();
  const [search, setSearch] = useParameter("search");
  const [copying, setCopying] = useState<string>();
  const chosen = runs.find(({ id }) => String(id) === run);
  const report = useReport(chosen);
  const rows = (chosen ? (report?.tables ?? []) : status.tables)
    .filter(({ name }) => isFound(search, name))
    .sort((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  const actions = (
    <>
      <Search label="Search tables" value={search} onChange={setSearch} />
      <Select
        aria-label="Counts of"
        options={[["", "Since the sync began"], ...runs.map(({ id }): Option => [String(id), `Run ${id}`])]}
        value={chosen ? run : ""}
        onChange={onRun}
      />
    </>
  );
  return (
    <Card flush title="Tables" actions={actions}>
      <LongTable
        label="Tables"
        rows={rows}
        keyOf={({ name }) => name}
        empty={<Empty title={search ? "No table matches" : "No table has been counted"} />}
        columns={[
          { title: "Table", cell: ({ name }) => <Name>{name}</Name> },
          { title: "State", cell: (table) => <TableState status={table.status} /> },
          { title: "Note", kind: "wide", cell: (table) => <Note table={table} /> },
          { title: "Emitted", kind: "number", cell: ({ emitted }) => number(emitted) },
          { title: "Committed", kind: "number", cell: ({ committed }) => number(committed) },
          {
            title: "Rejected",
            kind: "number",
            cell: ({ rejected }) => <span className={rejected ? "bad" : "muted"}>{number(rejected)}</span>,
          },
          may("runner") && {
            title: "Actions",
            kind: "actions",
            cell: ({ name, status }) =>
              status !== "dropped" &&
              status !== "ignored" && (
                <IconButton small icon={RotateCcw} label={`Resync ${name}`} disabled={resync.isPending} onClick={() => setCopying(name)} />
              ),
          },
        ]}
      />
      {copying && <ResyncDialog order={{ tables: [copying] }} resync={resync} onClose={() => setCopying(undefined)} />}
    </Card>
  );
}

function Note({ table: { status, message, recopy } }: { table: TableResult }) {
  if (status === "ignored") return <span className="muted">New in the source. See Schema changes.</span>;
  if (message) return <div className="sync-message">{sentence(message)}</div>;
  if (!recopy) return null;
  const text = `Copied again on ${dateTime(recopy.at)}: ${recopy.message}`;
  return (
    <span className="muted" title={text}>
      {text}
    </span>
  );
}
