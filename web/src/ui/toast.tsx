import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { createPortal } from "react-dom";
import { IconButton } from "./Button";
import { messageOf } from "./format";
import { Notice, type NoticeTone } from "./Notice";
import { Store } from "./store";

interface Toast {
  tone: NoticeTone;
  text: string;
}

const toasts = new Store<Toast[]>([]);

const dismiss = (gone: Toast) => toasts.set(toasts.get().filter((shown) => shown !== gone));

/** Says briefly what has happened. */
export function toast(text: string, tone: NoticeTone = "good"): void {
  const added = { tone, text };
  toasts.set([...toasts.get().filter((shown) => shown.text !== text), added].slice(-3));
  window.setTimeout(() => dismiss(added), tone === "bad" ? 15_000 : 3500);
}

export const toastError = (error: unknown): void => toast(messageOf(error), "bad");

/** A mutation for a button that has no place of its own to show an error. */
export const useAction = <Result, Input = void>(run: (input: Input) => Promise<Result>) =>
  useMutation({ mutationFn: run, onError: toastError });

export function Toasts() {
  const shown = useSyncExternalStore(toasts.subscribe, toasts.get);
  return createPortal(
    <div className="toasts stack tight" aria-live="polite">
      {shown.map((one) => (
        <Notice key={one.text} tone={one.tone} actions={<IconButton icon={X} label="Dismiss" small onClick={() => dismiss(one)} />}>
          {one.text}
        </Notice>
      ))}
    </div>,
    document.body,
  );
}
