import { useId } from "react";
import { valuesOf, type Words } from "../words";

interface Props<Value extends string> {
  label: string;
  words: Words<Value>;
  values?: Value[];
  value: Value;
  onChange: (value: Value) => void;
}

/** Radio buttons, each with a sentence about it. */
export function Choices<Value extends string>({ label, words, values = valuesOf(words), value, onChange }: Props<Value>) {
  const id = useId();
  return (
    <fieldset className="new-sync-choices">
      <legend>{label}</legend>
      {values.map((one) => (
        <label key={one} className="checkbox">
          <input type="radio" name={id} checked={one === value} onChange={() => onChange(one)} />
          <strong>{words[one][0]}</strong>
          <span className="muted">{words[one][1]}</span>
        </label>
      ))}
    </fieldset>
  );
}
