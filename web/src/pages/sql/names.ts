import { quoteName } from "../../ui/editor/completion";

/** The words that DuckDB or PostgreSQL takes for no name. */
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check collate collation column
  concurrently constraint create cross current_catalog current_date current_role current_schema current_time current_timestamp current_user
  default deferrable desc describe distinct do else end except false fetch for foreign freeze from full glob grant group having ilike in
  initially inner intersect into is isnull join lambda lateral leading left like limit localtime localtimestamp natural not notnull null
  offset on only or order outer overlaps pivot placing positional primary qualify references returning right select semi session_user show
  similar some summarize symmetric system_user table tablesample then to trailing true union unique unpack unpivot user using variadic
  verbose when where window with`.split(/\s+/),
);

/** Names as SQL, joined by dots, and quoted only where they must be. */
export const sqlName = (...names: string[]): string =>
  names.map((name) => (/^[a-z_][a-z0-9_]*$/.test(name) && !RESERVED.has(name) ? name : quoteName(name))).join(".");

/** Each word and quoted name in a script, in lower case. */
export function namesIn(sql: string): Set<string> {
  const found = [...sql.toLowerCase().matchAll(/"((?:[^"\n]|"")+)"|[\p{L}\p{N}_$]+/gu)];
  return new Set(found.map(([word, quoted]) => quoted?.replaceAll('""', '"') ?? word));
}
