import { useEffect, useEffectEvent } from "react";
import type { Action } from "../ui/Menu";

/** An action with keys such as Mod+Shift+Z, where Mod is Ctrl or a Mac's Command. */
export interface Command extends Action {
  /** Other keys that do the same. */
  alsoKeys?: string;
  /** Whether the keys work in a text box too, which is left first so that its text counts. */
  whileTyping?: boolean;
}

const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);

export const showKeys = (keys: string | undefined): string | undefined => keys?.replace("Mod+", IS_MAC ? "⌘" : "Ctrl+");

function keysOf(event: KeyboardEvent): string {
  const isLetter = /^[a-z]$/i.test(event.key);
  const held = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", event.shiftKey && isLetter && "Shift"];
  return [...held.filter(Boolean), isLetter ? event.key.toUpperCase() : event.key].join("+");
}

export function useShortcuts(commands: Command[]): void {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const keys = keysOf(event);
    const command = commands.find((c) => c.keys === keys || c.alsoKeys === keys);
    const target = event.target instanceof HTMLElement ? event.target : document.body;
    // A checkbox or a list has a use for plain keys, but none for Mod+Z and its like.
    const isChoosing = keys.startsWith("Mod+") && target.matches("select, [type=checkbox]");
    const isTyping = !isChoosing && !!target.closest("input, select, textarea, [contenteditable]");
    const isCopyingText = keys === "Mod+C" && !!getSelection()?.toString();
    if (!command || isCopyingText || (isTyping && !command.whileTyping) || document.querySelector("[role=dialog], [role=menu]")) return;
    event.preventDefault();
    event.stopPropagation();
    if (isTyping) {
      target.blur();
      target.focus();
    }
    if (!command.disabled) command.run();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => press(event);
    window.addEventListener("keydown", listener, { capture: true });
    return () => window.removeEventListener("keydown", listener, { capture: true });
  }, []);
}
