import { diff3Merge } from "node-diff3";
import type { Api } from "../../api/client";
import { linesOf } from "../../ui/diffLines";

/** Both sides' changes in one text, with Git's marks around those that clash. */
export function markedMerge({ base, ours, theirs }: Api<"Conflict">): string {
  const ending = ours?.includes("\r\n") ? "\r\n" : "\n";
  const side = (lines: string[]) => lines.map((line) => (line.endsWith("\n") ? line : line + ending)).join("");
  return diff3Merge(linesOf(ours ?? ""), linesOf(base ?? ""), linesOf(theirs ?? ""))
    .map(({ ok, conflict }) =>
      conflict ? `<<<<<<< ours${ending}${side(conflict.a)}=======${ending}${side(conflict.b)}>>>>>>> theirs${ending}` : ok.join(""),
    )
    .join("");
}

/** The numbers of the lines that still open or close a clash. */
export const markedLines = (text: string): number[] =>
  linesOf(text).flatMap((line, i) => (/^(<{7} ours|>{7} theirs)/.test(line) ? i + 1 : []));
