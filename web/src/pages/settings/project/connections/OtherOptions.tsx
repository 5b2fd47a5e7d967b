import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "../../../../ui/Button";
import { Checkbox, Input } from "../../../../ui/Field";
import { type Form, fieldsOf, under } from "./form";
import { type FormProps, VendorFields } from "./VendorFields";
import { type VendorField, vendorOf } from "./vendors";

/** A field for each of the URL's options that the vendor does not describe. */
export function otherOptionsOf(form: Form): VendorField[] {
  const described = fieldsOf(vendorOf(form.type)).map(({ at }) => at);
  const texts = under("options.", form.texts).map(([label]): VendorField => ({ at: `options.${label}`, label }));
  const secrets = under("secretOptions.", form.secrets).map(([label]): VendorField => ({ at: `secretOptions.${label}`, label }));
  return [...texts, ...secrets].filter(({ at }) => !described.includes(at));
}

export function OtherOptions(props: FormProps) {
  // A field stays when it is emptied.
  const [fields, setFields] = useState(() => otherOptionsOf(props.form));
  const [name, setName] = useState("");
  const [secret, setSecret] = useState(false);
  const label = name.trim();
  const isFree =
    !!label && [...fields, ...fieldsOf(vendorOf(props.form.type))].every(({ at }) => at.replace(/^\w*[oO]ptions\./, "") !== label);
  const add = () => {
    if (!isFree) return;
    setFields([...fields, { at: secret ? `secretOptions.${label}` : `options.${label}`, label }]);
    setName("");
  };
  return (
    <>
      {fields.length > 0 && <VendorFields fields={fields} {...props} />}
      <div className="row">
        <Input
          className="grow"
          aria-label="Name of a new option"
          placeholder="The name of an option in the URL"
          value={name}
          onChange={setName}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
        <Checkbox value={secret} onChange={setSecret}>
          Secret
        </Checkbox>
        <Button icon={Plus} disabled={!isFree} onClick={add}>
          Add option
        </Button>
      </div>
    </>
  );
}
