import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Columns3, KeyRound, Pencil, Table2 } from "lucide-react";
import { useState } from "react";
import { type Api, api, call } from "../../../api/client";
import { useParameter } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Card } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { isFound, LongTable, Name, Search } from "../parts";
import { at, type Status, SYNC, type Sync } from "../queries";
import { TableState } from "../state";
import { MODES, titleIn, WRITES } from "../words";
import { EditTablesDialog } from "./EditTablesDialog";

type Row = Api<"TableResult"> & Api<"TableLayout">;

export function SchemaTab({ sync, status }: { sync: Sync; status: UseQueryResult<Status> }) {
  const { environment, pinned, may } = useSession();
  const [search, setSearch] = useParameter("search");
  const [opened, setOpened] = useParameter("table");
  const [editing, setEditing] = useState(false);
  const { tables = [], schemaChanges = [] } = status.data ?? {};
  const layout = useQuery({
    // Tables change shape only by a copy or a schema change, both of which the status shows.
    queryKey: [SYNC, "layout", environment, sync.path, schemaChanges.length, tables.map((t) => t.status + (t.recopy?.at ?? "")).join()],
    queryFn: () => call(api.GET("/api/v1/syncs/{sync}/layout", { params: at(sync.path, environment) })),
    enabled: !!status.data,
    placeholderData: keepPreviousData,
  });
  const layouts = new Map(layout.data?.tables.map((table) => [table.name, table]));
  const rows = tables.flatMap((table): Row[] => {
    const its = layouts.get(table.name);
    return its ? [{ ...table, ...its }] : [];
  });
  const shown = rows.find(({ name }) => name === opened);
  const actions = (
    <>
      {rows.length > 0 && <Search label="Search tables and columns" value={search} onChange={setSearch} />}
      {may("editor") && !pinned && (
        <Button icon={Pencil} onClick={() => setEditing(true)}>
          Edit tables
        </Button>
      )}
    </>
  );
  return (
    <Card flush title="Replica tables" actions={actions}>
      <Loaded<unknown> query={status.data ? layout : status}>
        {() => (
          <LongTable
            label="Replica tables"
            rows={rows.filter(({ name, columns }) => isFound(search, name) || columns.some((column) => isFound(search, column.name)))}
            keyOf={({ name }) => name}
            empty={<Empty icon={Table2} title={rows.length > 0 ? "No table matches" : "No table has been copied yet"} />}
            columns={[
              { title: "Table", cell: ({ name }) => <Name>{name}</Name> },
              {
                title: "Replica",
                kind: "wide",
                cell: ({ target, status }) => (
                  <div className="row">
                    <span className="truncate" title={target}>
                      {target}
                    </span>
                    {status !== "live" && <TableState status={status} />}
                  </div>
                ),
              },
              { title: "Mode", cell: ({ mode, cursor }) => <Name>{titleIn(MODES, mode) + (cursor ? ` by ${cursor}` : "")}</Name> },
              { title: "Keeps", cell: ({ write }) => titleIn(WRITES, write) },
              { title: "Key", cell: ({ key }) => <Name>{key.join(", ") || "–"}</Name> },
              {
                title: "Columns",
                kind: "actions",
                cell: ({ name, columns }) => (
                  <Button small icon={Columns3} aria-label={`Columns of ${name}`} onClick={() => setOpened(name)}>
                    {columns.length} {columns.length === 1 ? "column" : "columns"}
                  </Button>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {shown && <ColumnsDialog table={shown} onClose={() => setOpened("")} />}
      {editing && <EditTablesDialog sync={sync} onClose={() => setEditing(false)} />}
    </Card>
  );
}

function noteOn({ name, sourceType, target, masked }: Api<"ColumnLayout">, { unadopted, cursor }: Row): string {
  if (!target) return unadopted?.includes(name) ? "Not adopted" : "Excluded";
  const notes = [
    !sourceType && "Dropped in the source",
    masked && "Masked",
    name === cursor && "Cursor",
    target !== name && `Named ${target}`,
  ];
  return notes.filter(Boolean).join(", ");
}

function ColumnsDialog({ table, onClose }: { table: Row; onClose: () => void }) {
  return (
    <Dialog title={`Columns of ${table.name}`} size="medium" onClose={onClose}>
      <Card flush>
        <Table
          label="Columns"
          rows={table.columns}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Column",
              cell: ({ name }) => (
                <div className="row">
                  <Name>{name}</Name>
                  {table.key.includes(name) && <Badge icon={KeyRound}>Key</Badge>}
                </div>
              ),
            },
            { title: "Type in the source", cell: ({ sourceType }) => <code>{sourceType ?? "–"}</code> },
            { title: "Type in the replica", cell: ({ targetType }) => <code>{targetType ?? "–"}</code> },
            { title: "Note", kind: "wide", cell: (column) => <span className="muted">{noteOn(column, table)}</span> },
          ]}
        />
      </Card>
    </Dialog>
  );
}
