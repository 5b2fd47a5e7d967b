import { diffLines, diffWordsWithSpace } from "diff";

export interface DiffLine {
  kind: "same" | "removed" | "added";
  /** Its number in each text that has it. */
  before?: number;
  after?: number;
  /** With its line ending. */
  text: string;
  /** The line of the other text that it replaces, or is replaced by. */
  counterpart?: string;
}

/** Lines that are shown, or else folded away. */
export interface Stretch {
  folded: boolean;
  lines: DiffLine[];
}

const CONTEXT = 3;
const PATIENCE_MS = 1000;

/** The lines of a text, each with its ending. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** All lines of both texts. Two that differ almost everywhere are shown as replaced whole. */
export function compareTexts(before: string, after: string): Stretch[] {
  const parts = diffLines(before, after, { timeout: PATIENCE_MS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const at = { before: 0, after: 0 };
  return parts.flatMap(({ value, added, removed }, i): Stretch[] => {
    const other = removed ? parts[i + 1] : parts[i - 1];
    const counterparts = (removed && other?.added) || (added && other?.removed) ? linesOf(other.value) : [];
    const lines = linesOf(value).map(
      (text, n): DiffLine => ({
        kind: added ? "added" : removed ? "removed" : "same",
        before: added ? undefined : ++at.before,
        after: removed ? undefined : ++at.after,
        text,
        counterpart: counterparts[n],
      }),
    );
    const from = i === 0 ? 0 : CONTEXT;
    const to = lines.length - (i === parts.length - 1 ? 0 : CONTEXT);
    if (added || removed || to - from < 2) return [{ folded: false, lines }];
    return [
      { folded: false, lines: lines.slice(0, from) },
      { folded: true, lines: lines.slice(from, to) },
      { folded: false, lines: lines.slice(to) },
    ];
  });
}

const withoutEnding = (line: string) => line.replace(/\r?\n$/, "");

/** A line in pieces, of which those are marked that its counterpart lacks. None is if the two have little in common. */
export function piecesOf({ text, counterpart }: DiffLine): { at: number; text: string; marked: boolean }[] {
  const own = withoutEnding(text);
  const words = counterpart && diffWordsWithSpace(withoutEnding(counterpart), own, { maxEditLength: 24 });
  const kept = words ? words.filter((word) => !word.removed) : [];
  const common = kept.reduce((sum, word) => sum + (word.added ? 0 : word.value.trim().length), 0);
  if (common === 0 || common < own.trim().length / 4) return [{ at: 0, text: own, marked: false }];
  return kept.map((word, at) => ({ at, text: word.value, marked: word.added }));
}

/** Names a changed line's ending where the change would otherwise be invisible. */
export function endingOf({ kind, text, counterpart }: DiffLine): string | undefined {
  if (kind !== "same" && !text.endsWith("\n")) return "no line break";
  return text.endsWith("\r\n") && counterpart?.endsWith("\r\n") === false ? "CRLF" : undefined;
}
