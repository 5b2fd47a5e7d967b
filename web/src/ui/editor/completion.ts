import type { Completion, CompletionSource } from "@codemirror/autocomplete";

/** What an editor completes beside its language's own words. */
export interface Vocabulary {
  /** Columns, each with its SQL. */
  columns?: { name: string; type: string; sql: string }[];
  /** The names that may stand in ${...}. */
  variables?: string[];
  /** The names that may stand in $T{...}. */
  inputs?: string[];
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Replaces what was typed, and with it the closing mark that the editor has already put there. */
function replacing(label: string, text: string, opened: number, detail?: string): Completion {
  return {
    label,
    detail,
    boost: 50,
    apply: (view, _, from, to) => {
      const end = opened > 0 && view.state.sliceDoc(to, to + 1) === text.at(-1) ? to + 1 : to;
      view.dispatch({
        changes: { from: from - opened, to: end, insert: text },
        selection: { anchor: from - opened + text.length },
        userEvent: "input.complete",
      });
    },
  };
}

export function completeFrom(vocabulary: () => Vocabulary): CompletionSource {
  return (context) => {
    const { columns = [], variables = [], inputs = [] } = vocabulary();
    for (const [pattern, opening, names] of [
      [/\$\{[\w.]*/, "${", variables],
      [/\$T\{[^}]*/, "$T{", inputs],
    ] as const) {
      const typed = context.matchBefore(pattern);
      if (typed)
        return { from: typed.from + opening.length, options: names.map((name) => replacing(name, `${opening}${name}}`, opening.length)) };
    }
    const before = context.state.sliceDoc(context.state.doc.lineAt(context.pos).from, context.pos);
    const isWithin = (quote: string) => before.split(quote).length % 2 === 0;
    const typed = context.matchBefore(isWithin('"') ? /"[^"]*/ : /[\p{L}\p{N}_.]*/u);
    if (!typed || isWithin("'") || (typed.text === "" && !context.explicit) || /^\d/.test(typed.text)) return null;
    const opened = isWithin('"') ? 1 : 0;
    // After "alias". only the column's own name is missing.
    const qualified = /"\."?[^"]*$/.test(before) && before.at(-typed.text.length - 1) !== " ";
    const dot = qualified && typed.text.startsWith(".") ? 1 : 0;
    const options = columns.map(({ name, type, sql }) =>
      replacing(name, qualified ? sql.replace(/^"(?:[^"]|"")*"\./, "") : sql, opened, type),
    );
    return { from: typed.from + opened + dot, options };
  };
}
