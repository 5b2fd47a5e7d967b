import "./PasswordField.css";
import { useState } from "react";
import type { Api } from "../../../api/client";
import { useSecrets } from "../../../api/queries";
import { Button } from "../../../ui/Button";
import { Combobox } from "../../../ui/Combobox";
import { Field, Input, TextArea } from "../../../ui/Field";

type Password = Api<"Password">;

interface Props {
  label: string;
  hint?: string;
  required?: boolean;
  multiline?: boolean;
  /** Whose secrets are suggested. */
  environment: string;
  value: Password | undefined;
  onChange: (value: Password | undefined) => void;
}

/** A password is typed or named, and never read back. Left blank, the one that is saved stays. */
export function PasswordField({ label, hint, required, multiline, environment, value, onChange }: Props) {
  const [saved, setSaved] = useState(value?.value ? undefined : value);
  const [naming, setNaming] = useState(false);
  const names = useSecrets(environment, naming).data?.secrets.map(({ name }) => name) ?? [];
  const toggle = () => {
    setNaming(!naming);
    onChange(saved);
  };
  const remove = () => {
    setSaved(undefined);
    onChange(undefined);
  };
  const aside = (
    <>
      {saved && !required && (
        <Button kind="quiet" className="password-action" onClick={remove}>
          Remove
        </Button>
      )}
      <Button kind="quiet" className="password-action" onClick={toggle}>
        {naming ? "Type it" : "Name a secret"}
      </Button>
    </>
  );
  const kept = saved && (saved.secret ? `Saved as the secret ${saved.secret}` : "Written in millrace.yaml");
  const typed = {
    required: required && !saved,
    placeholder: kept,
    value: value?.value,
    onChange: (text: string) => onChange(text ? { value: text } : saved),
  };
  return (
    <Field label={label} hint={hint} aside={aside}>
      {naming ? (
        <Combobox
          required={required}
          placeholder="A secret's name"
          suggestions={names}
          value={value?.secret}
          onChange={(secret) => onChange(secret ? { secret: secret.trim() } : undefined)}
        />
      ) : multiline ? (
        <TextArea className="mono" rows={4} autoComplete="off" spellCheck={false} {...typed} />
      ) : (
        <Input type="password" autoComplete="new-password" {...typed} />
      )}
    </Field>
  );
}
