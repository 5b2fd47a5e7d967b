// What a component's fields can refer to.

import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import type { Api } from "../../api/client";
import { columnsQuery, schemasQuery, tablesQuery, useFiles, useSecrets, useSettings } from "../../api/queries";
import { useSession } from "../../shell/session";
import type { Suggestion } from "../../ui/Combobox";
import { quoteName, type Vocabulary } from "../../ui/editor/completion";
import { useEditor } from "../editor";
import { type Component, savedJobQuery } from "../model/job";
import { blockOf, cellsOf, type FieldSpec, itemsOf, textOf, type Values } from "./values";

export interface Scope {
  vocabulary: Vocabulary;
  /** For a field, or for a cell of the field `within`. */
  suggest: (field: FieldSpec, within?: string) => Suggestion[];
  /** The titles of a matrix's columns, if the job decides them. `row` is the one that a nested matrix is in. */
  headersOf: (field: FieldSpec, row?: Values) => string[];
  grids: Api<"Variable">[];
  /** The type of the component. */
  type?: string;
}

export const ScopeContext = createContext<Scope>({ vocabulary: {}, suggest: () => [], headersOf: () => [], grids: [] });

export const useScope = (): Scope => use(ScopeContext);

const TYPES = ["VARCHAR", "NUMBER", "BIGINT", "FLOAT", "BOOLEAN", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_TZ", "VARIANT", "BINARY"];

const plain = (names: string[] = []): Suggestion[] => names.map((value) => ({ value }));

const typed = (things: { name: string; type?: string }[] = []): Suggestion[] =>
  things.map(({ name, type }) => ({ value: name, detail: type }));

/** The schema and table that a component works on, as far as they are spelled out. */
function tableOf(fields: FieldSpec[], parameters: Values): { schema?: string; table?: string; isKnown: boolean } {
  const destination = fields.find(({ key }) => key.includes("-output-connector-"));
  if (destination?.cells) return tableOf(destination.cells, blockOf(parameters[destination.key], destination.cells));
  const [schema = "", table = ""] = (["schema", "table"] as const).map((picks) =>
    textOf(parameters[fields.find((f) => f.picks === picks && f.type === "text")?.key ?? ""]),
  );
  const isKnown =
    fields.some(({ picks }) => picks === "table" || picks === "schema") && !schema.includes("${") && !textOf(parameters.connection);
  return {
    schema: /^(\[environment default\])?$/i.test(schema) ? undefined : schema,
    table: table.includes("${") ? undefined : table,
    isKnown,
  };
}

export function useComponentScope({ name, spec: type, opens, parameters = {} }: Component): Scope {
  const { graph, validation, draft } = useEditor();
  const { environment, project } = useSession();
  const spec = graph.spec(name);
  const fields = spec?.fields ?? [];
  const rowsOf = (key: string) => itemsOf(parameters[key]).map((row) => cellsOf(row, fields.find((f) => f.key === key)?.cells ?? []));

  const { schema, table, isKnown } = tableOf(fields, parameters);
  const schemas = useQuery({ ...schemasQuery(environment), enabled: !!draft && isKnown }).data;
  const hasSchema = !!schemas && (schema === undefined || schemas.schemas.some((known) => known.toLowerCase() === schema.toLowerCase()));
  const tables = useQuery({ ...tablesQuery(environment, schema), enabled: isKnown && hasSchema }).data?.tables;
  const hasTable = !!tables?.some((known) => known.name.toLowerCase() === table?.toLowerCase());
  const tableColumns = typed(useQuery({ ...columnsQuery(environment, schema, table ?? ""), enabled: hasTable }).data?.columns);
  const files = useFiles().data?.files ?? [];
  const secrets = useSecrets(environment, !!draft).data?.secrets.map((secret) => secret.name);
  const outer = useSettings(!!draft).data?.environments.find((one) => one.name === environment)?.variables ?? [];
  const childJob = useQuery({ ...savedJobQuery(opens ?? ""), enabled: !!draft && !!opens }).data;

  const variables = [...graph.job.variables, ...outer.filter((one) => graph.job.variables.every((own) => own.name !== one.name))];
  const childVariables: { name: string; type?: string; columns?: { name: string }[] }[] =
    childJob?.variables.filter(({ visibility }) => visibility !== "PRIVATE") ??
    graph.palette.shared.find((job) => job.name === parameters.pipelineName)?.parameters ??
    [];
  const ofKind = <V extends { type?: string }>(all: V[], grids: boolean) => all.filter((variable) => (variable.type === "GRID") === grids);
  const gridNamed = (key: string) => variables.find((variable) => variable.name === parameters[key])?.columns;
  const ownGrid = gridNamed("gridVariable") ?? gridNamed("targetGridVariable");

  const sources = graph.isOrchestration ? [] : graph.sourcesOf(name);
  const aliases = new Map(
    [{ source: parameters.mainTable, alias: parameters.mainTableAlias }, ...rowsOf("joins")].map((row) => [
      textOf(row.source),
      textOf(row.alias),
    ]),
  );
  const qualify = (columns: { name: string; type: string }[], alias: string) =>
    columns.map((column) => ({ name: `${alias}.${column.name}`, type: column.type, sql: `${quoteName(alias)}.${quoteName(column.name)}` }));
  const unqualified = (columns: { name: string; type: string }[]) => columns.map((column) => ({ ...column, sql: quoteName(column.name) }));
  const all = sources.flatMap((source) => {
    const columns = validation.columnsOf(source) ?? [];
    return type === "join" ? qualify(columns, aliases.get(source) || source) : unqualified(columns);
  });
  const inputs = [...new Map(all.map((column) => [column.name, column])).values()];
  const targets = tableColumns.map(({ value, detail = "" }) => ({ name: value, type: detail }));
  const merges = fields.some(({ key }) => key === "targetAlias");

  const columnsFor = (within: string | undefined): Suggestion[] => {
    if (within === "dataSourceFilter") return [];
    if (within === "outputColumnMapping")
      return typed(["master_", "compare_"].flatMap((side) => inputs.map((column) => ({ ...column, name: side + column.name }))));
    if (type === "grid-iterator" || type === "remove-from-grid") return typed(ownGrid);
    return sources.length === 0 || within === "auditColumns" ? tableColumns : typed(inputs);
  };
  const pathsOf = (kind: string) => plain(files.filter((file) => file.kind === kind).map(({ path }) => path));

  const suggest: Scope["suggest"] = ({ key, picks, type: fieldType }, within) => {
    if (within?.includes("-input-") && picks === "schema") return []; // the source's, not the warehouse's
    if (picks === "column") return columnsFor(within);
    if (picks === "schema") return plain(schemas?.schemas);
    if (picks === "table") return plain(tables?.map((known) => known.name));
    if (picks === "source") return plain(sources);
    if (picks === "shared") return plain(graph.palette.shared.map((job) => job.name));
    if (picks === "connection" || key === "connection")
      return plain(project.environments.find((one) => one.name === environment)?.connections);
    if (picks || key === "fileName") return pathsOf(picks ?? "file");
    if (fieldType === "secret") return plain(secrets);
    if (fieldType === "variableName") return typed(variables);
    if (fieldType === "scalarName" || fieldType === "gridName" || key.startsWith("variablesTo"))
      return typed(ofKind(variables, fieldType === "gridName"));
    if (key === "variable") return typed(ofKind(childVariables, within === "setGridVariables"));
    if (within === "updateGridVariables") return typed(ofKind(childVariables, true));
    if (within === "updateScalarVariables") return plain(results.map((result) => `\${${result}}`));
    if (key === "gridColumn") return typed(ownGrid);
    if (key === "source") return typed(gridNamed("sourceGridVariable"));
    if (key === "target") return ownGrid ? typed(ownGrid) : tableColumns;
    if (key === "from") return tableColumns;
    if (key === "primaryKeys") return plain(rowsOf("columns").map((row) => textOf(row.name)));
    return key === "type" ? plain(TYPES) : [];
  };
  const headersOf: Scope["headersOf"] = ({ key }, row) => {
    if (key === "iterationValues") return itemsOf(parameters.variablesToIterate).map(textOf);
    if (key === "values") return [...rowsOf("columns"), ...rowsOf("metadata")].map((column) => textOf(column.name));
    const columns = key === "valuesGrid" ? ownGrid : childVariables.find((variable) => variable.name === row?.variable)?.columns;
    return columns?.map((column) => column.name) ?? [];
  };
  const results = [
    ...(spec?.results ?? graph.palette.components.find((other) => other.type === "start")?.results ?? []),
    ...ofKind(childVariables, false).map((variable) => `sysvar.childPipeline.vars.${variable.name}`),
  ];

  const columns = merges
    ? [...qualify(inputs, textOf(parameters.sourceAlias) || "input"), ...qualify(targets, textOf(parameters.targetAlias) || "target")]
    : sources.length > 0
      ? inputs
      : unqualified(targets);
  const names = [
    ...variables.map((variable) => variable.name),
    ...(secrets ?? []).map((secret) => `secret.${secret}`),
    ...graph.palette.automatic,
  ];
  return {
    type,
    suggest,
    headersOf,
    grids: ofKind(variables, true),
    vocabulary: { columns, inputs: sources, variables: sources.length === 1 ? ["THIS", ...names] : names },
  };
}
