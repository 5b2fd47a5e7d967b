import { Field, Input, Select } from "../../../../ui/Field";
import { PasswordField } from "../PasswordField";
import { type Form, isSecret } from "./form";
import type { VendorField } from "./vendors";

export interface FormProps {
  form: Form;
  onChange: (form: Form) => void;
  /** Whose secrets are suggested. */
  environment: string;
}

function OneField({ field, form, onChange, environment }: FormProps & { field: VendorField }) {
  const { at, label, hint, placeholder, required, choices, multiline } = field;
  if (isSecret(at)) {
    return (
      <PasswordField
        {...{ label, hint, required, multiline, environment }}
        value={form.secrets[at]}
        onChange={(password) => onChange({ ...form, secrets: { ...form.secrets, [at]: password } })}
      />
    );
  }
  const control = {
    required,
    value: form.texts[at],
    onChange: (text: string) => onChange({ ...form, texts: { ...form.texts, [at]: text } }),
  };
  return (
    <Field label={label} hint={hint}>
      {choices ? <Select options={choices} {...control} /> : <Input placeholder={placeholder} {...control} />}
    </Field>
  );
}

export function VendorFields({ fields, ...props }: FormProps & { fields: VendorField[] }) {
  return (
    <div className="connection-fields">
      {fields.map((field) => (
        <div key={field.at} style={{ gridColumn: `span ${field.span ?? (field.multiline ? 6 : 3)}` }}>
          <OneField field={field} {...props} />
        </div>
      ))}
    </div>
  );
}
