import "./Field.css";
import { type ComponentProps, createContext, type ReactNode, use, useId } from "react";
import { cx } from "./cx";

interface Wiring {
  id?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

const FieldContext = createContext<Wiring>({});

/** The attributes that tie a control to the Field around it. */
export const useField = (): Wiring => use(FieldContext);

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: ReactNode;
  /** Stands at the right of the label. */
  aside?: ReactNode;
  children: ReactNode;
}

/** A label, one control, and below it a hint or an error. */
export function Field({ label, hint, error, aside, children }: FieldProps) {
  const id = useId();
  return (
    <div className={cx("field", !!error && "field-faulty")}>
      <div className="field-head">
        <label htmlFor={id}>{label}</label>
        {aside}
      </div>
      <FieldContext value={{ id, "aria-describedby": `${id}-note`, "aria-invalid": !!error }}>{children}</FieldContext>
      {(error || hint) && (
        <div id={`${id}-note`} className={error ? "field-error prose" : "field-hint"}>
          {error || hint}
        </div>
      )}
    </div>
  );
}

type Control<Element extends "input" | "select" | "textarea", Value = string> = Omit<ComponentProps<Element>, "value" | "onChange"> & {
  value: Value | undefined;
  onChange: (value: Value) => void;
};

export function Input({ value, onChange, className, ...rest }: Control<"input">) {
  return (
    <input
      className={cx("input", className)}
      autoComplete="off"
      spellCheck={false}
      {...useField()}
      {...rest}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

export function TextArea({ value, onChange, className, ...rest }: Control<"textarea">) {
  return (
    <textarea
      className={cx("input", className)}
      rows={3}
      {...useField()}
      {...rest}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

/** A value, or a value with what to show for it. */
export type Option<Value extends string = string> = Value | readonly [Value, string];

export function Select<Value extends string>({
  value,
  onChange,
  options,
  className,
  ...rest
}: Control<"select", Value> & { options: readonly Option<Value>[] }) {
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  const shown = value ?? "";
  return (
    <select
      className={cx("input", className)}
      {...useField()}
      {...rest}
      value={shown}
      onChange={(event) => onChange(event.target.value as Value)}
    >
      {pairs.every(([known]) => known !== shown) && <option value={shown}>{shown}</option>}
      {pairs.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** With children it has a label of its own. Without, it needs aria-label or a Field. */
export function Checkbox({ value, onChange, children, ...rest }: Control<"input", boolean>) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...useField()} {...rest} checked={value ?? false} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}
