import { useRef, useState } from "react";
import { Dialog } from "../../ui/Dialog";
import { CodeEditor, type EditorHandle, type Language } from "../../ui/editor/CodeEditor";
import { useScope } from "./scope";

interface Props {
  title: string;
  language: Language;
  value: string;
  onApply: (text: string) => unknown;
  onClose: () => void;
}

/** A large editor, beside the columns and variables that a click puts into it. */
export function CodeDialog({ title, language, value, onApply, onClose }: Props) {
  const { vocabulary } = useScope();
  const [text, setText] = useState(value);
  const editor = useRef<EditorHandle>(null);
  const { columns = [], inputs = [], variables = [] } = vocabulary;
  const groups = {
    Inputs: language === "sql" ? inputs.map((name) => ({ name, type: "", sql: `$T{${name}}` })) : [],
    Columns: language === "sql" ? columns : [],
    Variables: variables.map((name) => ({ name, type: "", sql: language === "python" ? name : `\${${name}}` })),
  };
  return (
    <Dialog
      title={title}
      size="large"
      edited={text !== value}
      onClose={onClose}
      onSubmit={() => text === value || onApply(text)}
      submitLabel="Apply"
    >
      <div className="code-dialog">
        <CodeEditor fill ref={editor} label={title} language={language} vocabulary={vocabulary} value={text} onChange={setText} />
        <div className="side-list">
          {Object.entries(groups).map(
            ([group, words]) =>
              words.length > 0 && (
                <div key={group}>
                  <h3>{group}</h3>
                  {words.map(({ name, type, sql }) => (
                    <button key={name} type="button" className="side-item" title={name} onClick={() => editor.current?.insert(sql)}>
                      <span className="grow truncate">{name}</span>
                      <span className="muted small">{type}</span>
                    </button>
                  ))}
                </div>
              ),
          )}
        </div>
      </div>
    </Dialog>
  );
}
