// A schedule's variables and alerts come as free YAML. These read it without trusting its shape.

import type { Api } from "../../api/client";

export type Value = Api<"Value">;
type Mapping = Record<string, Value>;

export const asMapping = (value: Value | undefined): Mapping => (value && typeof value === "object" && !Array.isArray(value) ? value : {});

export const asText = (value: Value | undefined): string => (value === undefined || typeof value === "object" ? "" : String(value));

/** A lone value counts as a list of one. */
export const asTexts = (value: Value): string[] => (Array.isArray(value) ? value.map(asText) : [asText(value)]);

/** Sets a key in its place, or with undefined removes it. An empty mapping is none at all. */
export function withKey(value: Value | undefined, key: string, next: Value | undefined): Mapping | undefined {
  const entries = Object.entries({ ...asMapping(value), [key]: next }).filter((entry): entry is [string, Value] => entry[1] !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
