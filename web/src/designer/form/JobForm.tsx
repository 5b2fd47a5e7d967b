import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Field, TextArea } from "../../ui/Field";
import { useEditor } from "../editor";
import { useTyping } from "./typing";
import { defaultOf, type Variable, VariableDialog } from "./VariableDialog";

/** What belongs to the job as a whole. */
export function JobForm() {
  const { graph, draft, edit } = useEditor();
  const { description, variables } = graph.job;
  const describing = useTyping(description, (setDescription) => edit([{ setDescription }]));
  const [edited, setEdited] = useState<{ variable?: Variable }>();
  const save = async (setVariable: Variable) => {
    const old = edited?.variable?.name ?? setVariable.name;
    if (!(await edit([{ setVariable }, ...(old === setVariable.name ? [] : [{ removeVariable: old }])])))
      throw new Error("The variable was not changed.");
  };
  return (
    <>
      <header className="row">
        <h2>{graph.isOrchestration ? "Orchestration" : "Transformation"}</h2>
      </header>
      <div className="inspector-body stack">
        <Field label="Description">
          <TextArea
            disabled={!draft}
            placeholder="What the job is for"
            value={describing.value}
            onChange={describing.onChange}
            onBlur={describing.finish}
          />
        </Field>
        <section className="stack tight inspector-section">
          <div className="row">
            <h3 className="grow">Variables</h3>
            {draft && (
              <Button small icon={Plus} onClick={() => setEdited({})}>
                New variable
              </Button>
            )}
          </div>
          {variables.length === 0 && (
            <p className="muted small">
              A variable holds a value or a grid, which properties use as $&#123;name&#125; and callers can set.
            </p>
          )}
          {variables.map((variable) => (
            <div key={variable.name} className="row">
              <button
                type="button"
                className="variable grow"
                title={variable.description}
                disabled={!draft}
                onClick={() => setEdited({ variable })}
              >
                <code className="truncate">{variable.name}</code>
                <span className="muted truncate">{defaultOf(variable)}</span>
              </button>
              {draft && (
                <IconButton
                  small
                  icon={Trash2}
                  label={`Remove ${variable.name}`}
                  onClick={() => edit([{ removeVariable: variable.name }])}
                />
              )}
            </div>
          ))}
        </section>
      </div>
      {edited && (
        <VariableDialog
          owner="job"
          variable={edited.variable}
          taken={variables.map(({ name }) => name)}
          onSave={save}
          onClose={() => setEdited(undefined)}
        />
      )}
    </>
  );
}
