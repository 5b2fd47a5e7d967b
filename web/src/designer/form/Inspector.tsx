import "./Inspector.css";
import { useEffect, useRef } from "react";
import type { Api } from "../../api/client";
import { Field, Select, TextArea } from "../../ui/Field";
import { count } from "../../ui/format";
import { Empty } from "../../ui/States";
import { useEditor } from "../editor";
import { ComponentForm } from "./ComponentForm";
import { JobForm } from "./JobForm";
import { useTyping } from "./typing";

const THEMES = [
  ["light-yellow", "Yellow"],
  ["light-green", "Green"],
  ["light-blue", "Blue"],
  ["light-red", "Red"],
  ["white", "White"],
] as const;

function NoteForm({ note }: { note: Api<"Note"> }) {
  const { draft, edit } = useEditor();
  const set = (change: Partial<Api<"Note">>) =>
    edit(({ job }) => job.notes.filter(({ id }) => id === note.id).map((now) => ({ setNote: { ...now, ...change } })));
  const writing = useTyping(note.content, (content) => set({ content }));
  const text = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (text.current?.value === "") text.current.focus();
  }, []);
  return (
    <>
      <header className="row">
        <h2>Note</h2>
      </header>
      <div className="inspector-body stack">
        <Field label="Text" hint="Markdown, such as **bold** and lists.">
          <TextArea ref={text} rows={8} disabled={!draft} value={writing.value} onChange={writing.onChange} onBlur={writing.finish} />
        </Field>
        <Field label="Colour">
          <Select<string> disabled={!draft} value={note.theme} options={THEMES} onChange={(theme) => set({ theme })} />
        </Field>
      </div>
    </>
  );
}

/** The properties of what is selected, or else of the job. */
export function Inspector({ width }: { width: number }) {
  const { graph, identities, selection, focus } = useEditor();
  const components = selection.components.filter(graph.component);
  const notes = graph.job.notes.filter(({ id = "" }) => selection.notes.includes(id));
  const [note] = notes;
  return (
    <aside className="inspector" style={{ width }} aria-label="Properties">
      {components.length + notes.length > 1 ? (
        <Empty title={`${count(components.length + notes.length, "thing")} selected`}>Move, copy or delete them together.</Empty>
      ) : focus ? (
        <ComponentForm key={identities.of(focus.name).key} component={focus} />
      ) : note ? (
        <NoteForm key={note.id} note={note} />
      ) : (
        <JobForm />
      )}
    </aside>
  );
}
