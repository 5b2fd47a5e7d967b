import { useEffect, useEffectEvent, useRef, useState } from "react";

export interface Typing {
  value: string;
  onChange: (text: string) => void;
  /** Hands on what was typed, if anything was. */
  finish: () => void;
}

/**
 * Holds what is typed until the box is left, so that half a word is neither validated nor a step to undo.
 * It goes on showing that until `commit` has ended.
 */
export function useTyping(value: string, commit: (text: string) => unknown): Typing {
  const [typed, setTyped] = useState<string>();
  const unsent = useRef<string>(undefined);
  const finish = async () => {
    const text = unsent.current;
    unsent.current = undefined;
    if (text === undefined) return;
    if (text !== value) await commit(text);
    if (unsent.current === undefined) setTyped((shown) => (shown === text ? undefined : shown));
  };
  const leave = useEffectEvent(finish);
  useEffect(() => () => void leave(), []);
  // Only a draft outlasts the page.
  const isHolding = typed !== undefined;
  useEffect(() => {
    if (!isHolding) return;
    const warn = (event: Event) => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    return () => window.removeEventListener("beforeunload", warn);
  }, [isHolding]);
  const onChange = (text: string) => {
    unsent.current = text;
    setTyped(text);
  };
  return { value: typed ?? value, onChange, finish };
}
