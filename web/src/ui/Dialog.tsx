import "./Dialog.css";
import { Dialog as Base } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Button, IconButton } from "./Button";
import { ErrorNotice } from "./Notice";

interface Props {
  title: string;
  onClose: () => void;
  size?: "medium" | "large";
  /** Makes it a form. It closes when this has ended, and shows the error if it throws. */
  onSubmit?: () => unknown;
  submitLabel?: string;
  danger?: boolean;
  submitDisabled?: boolean;
  /** A click beside it does not close it, as for a form. */
  sticky?: boolean;
  /** Says that it holds edits, so that Escape does not close it. */
  edited?: boolean;
  /** Further buttons, at the left of the footer. */
  extra?: ReactNode;
  children: ReactNode;
}

/** A modal dialog, which is open for as long as it is rendered. */
export function Dialog(props: Props) {
  const { title, onClose, size, onSubmit, submitLabel = "Save", danger, submitDisabled, sticky, edited, extra, children } = props;
  const submit = useMutation({ mutationFn: async () => onSubmit?.() });
  const form = useRef<HTMLFormElement>(null);
  const firstControl = () =>
    form.current?.querySelector<HTMLElement>(
      ".dialog-body :is(input, select, textarea, [contenteditable=true]):not(:disabled), footer button:last-child",
    );
  return (
    // A stray click must not throw away what was typed.
    <Base.Root open onOpenChange={(open) => open || edited || onClose()} disablePointerDismissal={sticky || !!onSubmit}>
      <Base.Portal>
        <Base.Backdrop className="dialog-backdrop" forceRender />
        <Base.Popup className="dialog" data-size={size} initialFocus={firstControl}>
          <form
            ref={form}
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation(); // React would pass it on to a form around this dialog
              if (onSubmit && !submit.isPending) submit.mutate(undefined, { onSuccess: onClose });
            }}
          >
            <header className="row">
              <Base.Title className="grow truncate">{title}</Base.Title>
              <IconButton icon={X} label="Close" small onClick={onClose} />
            </header>
            <div className="dialog-body stack">{children}</div>
            {submit.error && (
              <div className="dialog-error">
                <ErrorNotice error={submit.error} />
              </div>
            )}
            <footer className="row">
              <div className="row grow">{extra}</div>
              <Button onClick={onClose}>{onSubmit ? "Cancel" : "Done"}</Button>
              {onSubmit && (
                <Button type="submit" kind={danger ? "danger" : "primary"} busy={submit.isPending} disabled={submitDisabled}>
                  {submitLabel}
                </Button>
              )}
            </footer>
          </form>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
