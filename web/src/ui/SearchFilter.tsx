import { useState } from "react";
import { Combobox } from "./Combobox";
import { useFilter } from "./Pager";

/** A filter for a whole name. It takes effect when one is picked, at Enter, and when the box is emptied or left. */
export function SearchFilter({ name, label, suggestions }: { name: string; label: string; suggestions: string[] }) {
  const [value, setValue] = useFilter(name);
  const [typed, setTyped] = useState<string>();
  const apply = (text: string | undefined) => {
    if (text !== undefined) setValue(text.trim());
    setTyped(undefined);
  };
  return (
    <div className="search-filter">
      <Combobox
        aria-label={label}
        placeholder={label}
        suggestions={suggestions}
        value={typed ?? value}
        onChange={(text) => (text ? setTyped(text) : apply(text))}
        onPick={apply}
        onBlur={() => apply(typed)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && !currentTarget.getAttribute("aria-activedescendant") && apply(typed)}
      />
    </div>
  );
}
