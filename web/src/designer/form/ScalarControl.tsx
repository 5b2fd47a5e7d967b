import { useState } from "react";
import { Combobox } from "../../ui/Combobox";
import { CodeEditor, type Language } from "../../ui/editor/CodeEditor";
import { Checkbox, Select } from "../../ui/Field";
import { useScope } from "./scope";
import { choiceOf, type FieldSpec, textOf, type Value } from "./values";

/** The language of a field that is edited as code, or else undefined. */
export function languageOf({ key, type }: FieldSpec, value: Value | undefined, componentType = ""): Language | undefined {
  if (type === "sql" || type === "expression" || (type === "script" && /query$/i.test(key))) return "sql";
  if (type === "script" && key !== "value") return componentType.startsWith("python") ? "python" : "text";
  // A text box would drop the line breaks.
  return ["message", "payload"].includes(key) || textOf(value).includes("\n") ? "text" : undefined;
}

export const isToggle = (field: FieldSpec, value: Value | undefined): boolean =>
  field.type === "flag" && ["", "Yes", "No"].includes(choiceOf(field, value));

interface Props {
  field: FieldSpec;
  /** The key of the rows or block that it is a cell of. */
  within?: string;
  label: string;
  value: Value | undefined;
  readOnly?: boolean;
  /** In a grid, whose header says what it is. */
  bare?: boolean;
  onChange: (text: string) => void;
  /** Called when the value is complete: it was chosen, or its box was left. */
  onFinish?: () => void;
}

/** The control for one value that is no list. */
export function ScalarControl({ field, within, label, value, readOnly, bare, onChange, onFinish }: Props) {
  const { vocabulary, suggest, type } = useScope();
  const text = textOf(value);
  const named = { "aria-label": bare ? label : undefined, disabled: readOnly };
  const choose = (chosen: string) => {
    onChange(chosen);
    onFinish?.();
  };
  // The value decides on the control, but not in the middle of typing: the next Backspace would go to the canvas.
  const [before, setBefore] = useState<string>();
  const settled = before ?? text;
  const write = (typed: string) => {
    setBefore(settled);
    onChange(typed);
  };
  const leave = () => {
    setBefore(undefined);
    onFinish?.();
  };
  if (isToggle(field, settled)) {
    return (
      <Checkbox {...named} value={choiceOf(field, value) === "Yes"} onChange={(on) => choose(on ? "Yes" : "No")}>
        {!bare && label}
      </Checkbox>
    );
  }
  if (field.choices && !settled.includes("${")) {
    const options = field.choices.map(([name = ""]) => name);
    return (
      <Select {...named} value={choiceOf(field, value)} options={field.default ? options : [["", "–"], ...options]} onChange={choose} />
    );
  }
  const language = languageOf(field, settled, type);
  if (language) {
    const lines = bare || field.type === "expression" ? 1 : 4;
    return (
      <CodeEditor
        label={label}
        language={language}
        lines={lines}
        vocabulary={vocabulary}
        value={text}
        onChange={readOnly ? undefined : write}
        onBlur={leave}
      />
    );
  }
  const beforeVariable = /^(.*\$\{)[\w.]*$/.exec(text)?.[1];
  const suggestions = beforeVariable ? (vocabulary.variables?.map((name) => `${beforeVariable}${name}}`) ?? []) : suggest(field, within);
  return (
    <Combobox
      {...named}
      value={text}
      placeholder={field.default}
      suggestions={suggestions}
      onChange={write}
      onPick={onFinish}
      onBlur={leave}
      onKeyDown={(event) => event.key === "Enter" && !event.currentTarget.getAttribute("aria-activedescendant") && onFinish?.()}
    />
  );
}
