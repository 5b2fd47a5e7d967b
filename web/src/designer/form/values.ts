// Parameters come as they are written: a row may be a list, a mapping or a lone value. These keep each in the shape that it has.

import type { Api } from "../../api/client";

export type Value = Api<"Value">;
export type FieldSpec = Api<"FieldSpec">;
export type Values = Record<string, Value | undefined>;

export const isMapping = (value: Value | undefined): value is Record<string, Value> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isBlank = (value: Value | undefined): boolean =>
  value === undefined || value === null || value === "" || (typeof value === "object" && Object.values(value).every(isBlank));

/** Typed without quotes, [Environment Default] is a list to YAML. */
export function textOf(value: Value | undefined): string {
  if (Array.isArray(value)) return `[${value.map(textOf).join(", ")}]`;
  return isMapping(value) ? JSON.stringify(value) : String(value ?? "");
}

export const itemsOf = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : isBlank(value) ? [] : [value ?? null]);

export interface GridSource {
  variable: string;
  columns: string[];
}

/** The grid variable that a list or rows are taken from, if they are. */
export function gridSourceOf(value: Value | undefined): GridSource | undefined {
  const source = isMapping(value) ? value.fromGrid : undefined;
  return isMapping(source) ? { variable: textOf(source.variable), columns: itemsOf(source.columns).map(textOf) } : undefined;
}

const keyIn = (mapping: Record<string, Value>, { key, aliases = [] }: FieldSpec) =>
  [key, ...aliases].find((known) => !isBlank(mapping[known])) ?? key;

/** A row's or a block's cells, by their keys. */
export function cellsOf(row: Value | undefined, cells: FieldSpec[]): Values {
  return Object.fromEntries(cells.map((cell, index) => [cell.key, isMapping(row) ? row[keyIn(row, cell)] : itemsOf(row)[index]]));
}

export function withCell(row: Value | undefined, cells: FieldSpec[], cell: FieldSpec, value: Value): Value {
  if (isMapping(row)) {
    const changed = { ...row, [keyIn(row, cell)]: value };
    return Object.fromEntries(Object.entries(changed).filter(([key]) => key !== keyIn(row, cell) || !isBlank(value)));
  }
  const [items, index] = [itemsOf(row), cells.indexOf(cell)];
  return Array.from({ length: Math.max(items.length, index + 1) }, (_, at) =>
    at === index ? value : at < items.length ? (items[at] ?? null) : "",
  );
}

/** A block as a mapping. The vendor writes a positional one as a list, as one row, or as a row for each cell. */
export function blockOf(value: Value | undefined, cells: FieldSpec[]): Record<string, Value> {
  if (isMapping(value)) return value;
  const flat = itemsOf(value).flatMap((item) => (Array.isArray(item) && item.length > 0 ? item : [item]));
  return Object.fromEntries(cells.flatMap(({ key }, index) => (isBlank(flat[index]) ? [] : [[key, flat[index] ?? null]])));
}

const FLAGS = [
  ["No", "False", "Off", "N"],
  ["Yes", "True", "On", "Y"],
];

/** A choice or a flag by its usual name, and any other text as it is. */
export function choiceOf(field: FieldSpec, value: Value | undefined): string {
  const fold = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const text = textOf(value) || (field.default ?? "");
  return (field.type === "flag" ? FLAGS : field.choices)?.find((names) => names.some((name) => fold(name) === fold(text)))?.[0] ?? text;
}

/** Whether a field counts, given the values of those beside it. */
export function counts(field: FieldSpec, fields: FieldSpec[], values: Values): boolean {
  const chosen = (key: string) => fields.flatMap((other) => (other.key === key ? choiceOf(other, values[key]) : []))[0];
  if (field.type === "ignored" || (field.unless && chosen(field.unless.key) === field.unless.is)) return false;
  if (field.type === "unsupported")
    return !isBlank(values[field.key]) && textOf(values[field.key]).toLowerCase() !== field.default?.toLowerCase();
  return !field.requires || chosen(field.requires) === "Yes";
}
