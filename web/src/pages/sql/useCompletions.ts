import type { SQLNamespace } from "@codemirror/lang-sql";
import { type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Api } from "../../api/client";
import { columnsQuery, schemasQuery, tablesQuery } from "../../api/queries";
import type { Vocabulary } from "../../ui/editor/completion";
import { namesIn, sqlName } from "./names";

const MOST_TABLES = 20;

/** What it gives keeps its identity while the answers stay the same. */
const answers = <T>(results: UseQueryResult<T>[]) => results.map(({ data }) => data);

/** A name with what is below it. CodeMirror would take a dot in a key for a separator. */
const entry = (name: string, children: SQLNamespace, detail?: string) =>
  [name.replaceAll(".", "\\."), { self: { label: name, apply: sqlName(name), detail }, children }] as const;

const columnsAsCompletions = (columns: Api<"ResultColumn">[]) =>
  columns.map(({ name, type }) => ({ label: name, apply: sqlName(name), detail: type }));

interface Known {
  schema: string;
  table: Api<"WarehouseTable">;
  columns: Api<"ResultColumn">[];
}

function namespaceOf({ schemas, default: home }: Api<"SchemaList">, known: Known[]): SQLNamespace {
  const tablesIn = (schema?: string) =>
    known
      .filter((one) => one.schema === schema)
      .map(({ table, columns }) => entry(table.name, columnsAsCompletions(columns), table.isView ? "view" : "table"));
  return Object.fromEntries([...tablesIn(home), ...schemas.map((schema) => entry(schema, Object.fromEntries(tablesIn(schema)), "schema"))]);
}

/** What the editor completes. A warehouse may be large, so only what the script names is looked into. */
export function useCompletions(environment: string, sql: string): { schema?: SQLNamespace; vocabulary: Vocabulary } {
  const names = useMemo(() => namesIn(sql), [sql]);
  const list = useQuery(schemasQuery(environment)).data;
  const schemas = list?.schemas ?? [];
  const isNamed = (schema: string) => schema === list?.default || names.has(schema.toLowerCase());
  const tableLists = useQueries({
    queries: schemas.map((schema) => ({ ...tablesQuery(environment, schema), enabled: isNamed(schema) })),
    combine: answers<Api<"WarehouseTableList">>,
  });
  const tables = useMemo(
    () => list?.schemas.flatMap((schema, i) => tableLists[i]?.tables.map((table) => ({ schema, table })) ?? []) ?? [],
    [list, tableLists],
  );
  const named = tables.filter(({ schema, table }) => isNamed(schema) && names.has(table.name.toLowerCase())).slice(-MOST_TABLES);
  const columnLists = useQueries({
    queries: named.map(({ schema, table }) => columnsQuery(environment, schema, table.name)),
    combine: answers<Api<"ColumnList">>,
  });

  // The editor is set up anew for each new namespace, which must not happen at each key.
  const positions = named.map((one) => tables.indexOf(one)).join();
  return useMemo(() => {
    const order = positions.split(",");
    const known = tables.map((one, i) => ({ ...one, columns: columnLists[order.indexOf(String(i))]?.columns ?? [] }));
    const columns = new Map(known.flatMap((one) => one.columns).map(({ name, type }) => [name, { name, type, sql: sqlName(name) }]));
    return { schema: list && namespaceOf(list, known), vocabulary: { columns: [...columns.values()] } };
  }, [list, tables, positions, columnLists]);
}
