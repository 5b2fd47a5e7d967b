import "./popup.css";
import { Autocomplete } from "@base-ui/react/autocomplete";
import { type ComponentProps, useState } from "react";
import { useField } from "./Field";

export interface Suggestion {
  value: string;
  /** Shown beside it, such as a column's type. */
  detail?: string;
}

interface Props
  extends Pick<
    ComponentProps<"input">,
    "placeholder" | "aria-label" | "disabled" | "required" | "onBlur" | "onFocus" | "onKeyDown" | "onPaste"
  > {
  value: string | undefined;
  suggestions: readonly (string | Suggestion)[];
  onChange: (value: string) => void;
  /** Called after onChange, when the value was chosen from the list. */
  onPick?: (value: string) => void;
}

const MOST_SHOWN = 200;

/** A text box with suggestions. Any other text is valid too. */
export function Combobox({ value = "", suggestions, onChange, onPick, ...input }: Props) {
  // A value that was there before does not narrow the list: the user has come to replace it.
  const [typed, setTyped] = useState("");
  const items = suggestions
    .map((s) => (typeof s === "string" ? { value: s } : s))
    .filter((s) => s.value.toLowerCase().includes(typed.toLowerCase()))
    .slice(0, MOST_SHOWN);
  const [wanted, setWanted] = useState(false);
  return (
    <Autocomplete.Root
      items={items}
      mode="none"
      openOnInputClick
      open={wanted && items.length > 0}
      onOpenChange={(open) => {
        setWanted(open);
        if (!open) setTyped("");
      }}
      disabled={input.disabled}
      value={value}
      itemToStringValue={(item: Suggestion) => item.value}
      onValueChange={(next, { reason }) => {
        if (reason === "escape-key") return;
        setTyped(reason === "item-press" ? "" : next);
        onChange(next);
        if (reason === "item-press") onPick?.(next);
      }}
    >
      <Autocomplete.Input
        className="input"
        data-suggests={suggestions.length > 0 || undefined}
        spellCheck={false}
        {...useField()}
        {...input}
        onBlur={(event) => {
          setWanted(false);
          setTyped("");
          input.onBlur?.(event);
        }}
      />
      <Autocomplete.Portal>
        <Autocomplete.Positioner className="popup-place" sideOffset={4} align="start">
          <Autocomplete.Popup className="popup popup-suggestions">
            <Autocomplete.List>
              {(item: Suggestion) => (
                <Autocomplete.Item key={item.value} value={item} className="popup-item">
                  <span className="grow truncate">{item.value}</span>
                  {item.detail && <span className="popup-detail">{item.detail}</span>}
                </Autocomplete.Item>
              )}
            </Autocomplete.List>
          </Autocomplete.Popup>
        </Autocomplete.Positioner>
      </Autocomplete.Portal>
    </Autocomplete.Root>
  );
}
