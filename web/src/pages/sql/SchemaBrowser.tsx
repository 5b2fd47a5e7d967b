import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, Database, Eye, Folder, type LucideIcon, Play, RotateCw, Table2, TextCursorInput } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Api } from "../../api/client";
import { columnsQuery, schemasQuery, tablesQuery } from "../../api/queries";
import { useSession } from "../../shell/session";
import { IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { messageOf, number } from "../../ui/format";
import { Empty, Loaded } from "../../ui/States";
import { refreshWarehouse } from "./execution";
import { sqlName } from "./names";

/** With more schemas than this, only the default one starts open. */
const MOST_OPEN = 6;
const MOST_TABLES = 300;

interface Actions {
  onInsert: (sql: string) => void;
  /** Absent while a statement runs. */
  onPreview?: (table: string) => void;
}

function Toggle({ icon: Icon, name, isOpen, onClick }: { icon: LucideIcon; name: string; isOpen: boolean; onClick: () => void }) {
  return (
    <button type="button" className="sql-name row grow" title={name} aria-expanded={isOpen} onClick={onClick}>
      {isOpen ? <ChevronDown /> : <ChevronRight />}
      <Icon />
      <span className="truncate">{name}</span>
    </button>
  );
}

function Note({ error, children = "Loading…" }: { error?: Error | null; children?: ReactNode }) {
  return <li className={`sql-note small prose ${error ? "bad" : "muted"}`}>{error ? messageOf(error) : children}</li>;
}

function Columns({ schema, table, onInsert }: { schema: string; table: string } & Actions) {
  const { data, error } = useQuery(columnsQuery(useSession().environment, schema, table));
  return (
    <ul aria-label={`Columns of ${table}`}>
      {(!data || error) && <Note error={error} />}
      {data?.columns.map(({ name, type }) => (
        <li key={name} className="sql-entry">
          <button type="button" className="sql-name sql-column row grow" title={`${name} ${type}`} onClick={() => onInsert(sqlName(name))}>
            <span className="truncate">{name}</span>
            <small className="truncate">{type}</small>
          </button>
        </li>
      ))}
    </ul>
  );
}

function TableEntry({ schema, table: { name, isView }, onInsert, onPreview }: { schema: string; table: Api<"WarehouseTable"> } & Actions) {
  const [isOpen, setOpen] = useState(false);
  const sql = sqlName(schema, name);
  return (
    <li>
      <div className="sql-entry sql-table">
        <Toggle icon={isView ? Eye : Table2} name={name} isOpen={isOpen} onClick={() => setOpen(!isOpen)} />
        <IconButton icon={TextCursorInput} label={`Insert ${sql}`} small onClick={() => onInsert(sql)} />
        <IconButton icon={Play} label={`Show rows of ${sql}`} small disabled={!onPreview} onClick={() => onPreview?.(sql)} />
      </div>
      {isOpen && <Columns schema={schema} table={name} onInsert={onInsert} />}
    </li>
  );
}

function SchemaEntry({ schema, startsOpen, filter, ...actions }: { schema: string; startsOpen: boolean; filter: string } & Actions) {
  const [wantsOpen, setOpen] = useState(startsOpen);
  const isOpen = wantsOpen || !!filter;
  const { data, error } = useQuery({ ...tablesQuery(useSession().environment, schema), enabled: isOpen });
  const tables = data?.tables.filter(({ name }) => `${schema}.${name}`.toLowerCase().includes(filter));
  return (
    <li>
      <div className="sql-entry">
        <Toggle icon={Folder} name={schema} isOpen={isOpen} onClick={() => setOpen(!isOpen)} />
      </div>
      {isOpen && (
        <ul aria-label={`Tables of ${schema}`}>
          {(!tables || error) && <Note error={error} />}
          {tables?.length === 0 && <Note>{filter ? "No table matches" : "No tables"}</Note>}
          {tables?.slice(0, MOST_TABLES).map((table) => (
            <TableEntry key={table.name} schema={schema} table={table} {...actions} />
          ))}
          {tables && tables.length > MOST_TABLES && <Note>Type a name to find the other {number(tables.length - MOST_TABLES)}</Note>}
        </ul>
      )}
    </li>
  );
}

/** The warehouse's schemas, tables and columns. */
export function SchemaBrowser({ width, ...actions }: { width: number } & Actions) {
  const { environment } = useSession();
  const query = useQuery(schemasQuery(environment));
  const [filter, setFilter] = useState("");
  return (
    <section className="sql-browser" aria-label="Warehouse" style={{ width }}>
      <div className="row">
        <Input className="grow" type="search" aria-label="Find a table" placeholder="Find a table" value={filter} onChange={setFilter} />
        <IconButton icon={RotateCw} label="Refresh" small onClick={refreshWarehouse} />
      </div>
      <Loaded query={query}>
        {({ schemas, default: home }) =>
          schemas.length === 0 ? (
            <Empty icon={Database} title="The warehouse is empty">
              Run a sync or a job, or create a table here.
            </Empty>
          ) : (
            <ul key={environment} aria-label="Schemas">
              {schemas.map((schema) => (
                <SchemaEntry
                  key={schema}
                  schema={schema}
                  startsOpen={schema === home || schemas.length <= MOST_OPEN}
                  filter={filter.trim().toLowerCase()}
                  {...actions}
                />
              ))}
            </ul>
          )
        }
      </Loaded>
    </section>
  );
}
