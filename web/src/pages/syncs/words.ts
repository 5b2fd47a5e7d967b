// The choices of a sync's file, in the words of the pages.

import type { Option } from "../../ui/Field";
import type { Mode } from "../settings/project/connections/vendors";
import type { Definition } from "./queries";

export type Words<Value extends string> = Record<Value, readonly [title: string, about: string]>;

export const MODES: Words<Mode> = {
  cdc: ["CDC", "Copies each table once, then reads every insert, update and delete from the database's log."],
  incremental: ["Incremental", "Reads new and changed rows by a cursor such as updated_at. It does not see deletes."],
  append: ["Append", "Adds new rows by a cursor, and never changes one."],
  hash: ["Hash", "Compares checksums, and writes what differs. It sees deletes, and scans the table."],
  full: ["Full copy", "Copies the whole table at each run."],
};

export const WRITES: Words<NonNullable<Definition["write"]>> = {
  mirror: ["Mirror", "The current rows, as the source has them."],
  "soft-delete": ["Soft delete", "Deleted rows too, flagged. It needs a key."],
  history: ["History", "Each version of each row, with the time that it was valid. It needs a key."],
  log: ["Log", "Each insert, update and delete as a row of its own."],
};

export const POLICIES: Words<NonNullable<Definition["schemaChanges"]>> = {
  all: ["Adopt all", "New tables and columns are taken in by themselves."],
  columns: ["Adopt columns", "New columns are taken in. New tables wait for your review."],
  ignore: ["Review first", "New tables and columns wait for your review."],
  fail: ["Stop the table", "New tables are taken in. One whose columns change stops until you adopt that."],
};

export const valuesOf = <Value extends string>(words: Words<Value>): Value[] =>
  Object.keys(words).filter((key): key is Value => key in words);

export const optionsOf = <Value extends string>(words: Words<Value>, values = valuesOf(words)): Option<Value>[] =>
  values.map((value) => [value, words[value][0]]);

/** A value that this version does not know stands as it is. */
export const titleIn = (words: Words<string>, value: string): string => words[value]?.[0] ?? value;

export const targetOf = ({ to }: { to?: string }): string => to || "warehouse";
