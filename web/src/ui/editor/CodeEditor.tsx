import "./CodeEditor.css";
import { autocompletion, closeBrackets, closeCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { PostgreSQL, type SQLNamespace, sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder as showPlaceholder, tooltips } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { cx } from "../cx";
import { useField } from "../Field";
import { completeFrom, type Vocabulary } from "./completion";

export type Language = "sql" | "yaml" | "python" | "text";

export interface EditorHandle {
  /** The selected text, which may be empty. */
  selection: () => string;
  /** Puts text in place of the selection. */
  insert: (text: string) => void;
  /** Adds a separator and a text at the end, and selects the text. */
  append: (separator: string, text: string) => void;
}

interface Props {
  label: string;
  language: Language;
  value: string;
  /** Without it, the text cannot be edited. */
  onChange?: (value: string) => void;
  onBlur?: () => void;
  /** Called at Ctrl+Enter. */
  onRun?: () => void;
  vocabulary?: Vocabulary;
  /** Schemas, tables and columns to complete. Keep its identity while it stays the same. */
  schema?: SQLNamespace;
  placeholder?: string;
  /** Fills its parent and has line numbers. Otherwise it grows with its text, from the given number of lines. */
  fill?: boolean;
  lines?: number;
  ref?: Ref<EditorHandle>;
}

const fromOutside = Annotation.define<boolean>();

function languageOf(language: Language, schema?: SQLNamespace): Extension {
  return { sql: () => sql({ dialect: PostgreSQL, schema, upperCaseKeywords: true }), yaml, python, text: () => [] }[language]();
}

export function CodeEditor({
  label,
  language,
  value,
  onChange,
  onBlur,
  onRun,
  vocabulary,
  schema,
  placeholder = "",
  fill,
  lines = 1,
  ref,
}: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [settings] = useState(() => new Compartment());
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const left = useEffectEvent(() => onBlur?.());
  const run = useEffectEvent(() => {
    if (onRun && view.current) closeCompletion(view.current);
    onRun?.();
    return !!onRun;
  });
  const words = useEffectEvent(() => vocabulary ?? {});
  const editable = !!onChange;
  const invalid = !!useField()["aria-invalid"];

  useEffect(() => {
    const complete = [{ autocomplete: completeFrom(words) }];
    const made = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        settings.of([]),
        history(),
        bracketMatching(),
        closeBrackets(),
        autocompletion({ icons: false }),
        tooltips({ parent: document.body }), // a dialog or a panel would clip them
        syntaxHighlighting(classHighlighter),
        EditorState.languageData.of(() => complete),
        keymap.of([{ key: "Mod-Enter", run: () => run() }, ...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        EditorView.domEventHandlers({ blur: () => left() }),
        EditorView.updateListener.of((update) => {
          if (update.transactions.some((t) => t.docChanged && !t.annotation(fromOutside))) changed(update.state.sliceDoc());
        }),
      ],
    });
    view.current = made;
    return () => made.destroy();
  }, [settings]);

  // A file keeps the line endings that it came with.
  const hasCRLF = value.includes("\r\n") && !/(^|[^\r])\n/.test(value);
  useEffect(() => {
    const effects = settings.reconfigure([
      languageOf(language, schema),
      fill ? lineNumbers() : EditorView.lineWrapping,
      hasCRLF ? [EditorState.lineSeparator.of("\r\n"), EditorView.clipboardInputFilter.of((text) => text.replace(/\r?\n/g, "\r\n"))] : [],
      showPlaceholder(placeholder),
      EditorState.readOnly.of(!editable),
      EditorView.contentAttributes.of({ "aria-label": label, "aria-invalid": String(invalid) }),
    ]);
    view.current?.dispatch({ effects });
  }, [settings, language, schema, fill, hasCRLF, placeholder, editable, label, invalid]);

  useEffect(() => {
    const state = view.current?.state;
    if (state && state.sliceDoc() !== value) {
      view.current?.dispatch({
        changes: { from: 0, to: state.doc.length, insert: value },
        annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
      });
    }
  }, [value]);

  useImperativeHandle(ref, () => ({
    selection: () => {
      const state = view.current?.state;
      return state?.sliceDoc(state.selection.main.from, state.selection.main.to) ?? "";
    },
    insert: (text) => {
      view.current?.dispatch(view.current.state.replaceSelection(text));
      view.current?.focus();
    },
    append: (separator, text) => {
      const from = view.current?.state.doc.length ?? 0;
      const selection = { anchor: from + separator.length, head: from + separator.length + text.length };
      view.current?.dispatch({ changes: { from, insert: separator + text }, selection, scrollIntoView: true });
      view.current?.focus();
    },
  }));

  // An Escape that closes the completions must not close a dialog too.
  const keepEscape = (event: React.KeyboardEvent) => event.key === "Escape" && event.defaultPrevented && event.stopPropagation();
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the editor inside takes the keys
    <div
      ref={parent}
      className={cx("editor", fill && "editor-fill")}
      style={{ "--lines": lines } as React.CSSProperties}
      onKeyDown={keepEscape}
    />
  );
}
