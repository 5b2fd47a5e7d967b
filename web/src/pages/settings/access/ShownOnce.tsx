import type { ReactNode } from "react";
import { Code } from "../../../ui/Code";
import { Dialog } from "../../../ui/Dialog";
import { Notice } from "../../../ui/Notice";

interface Props {
  title: string;
  label: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

/** Shows a secret of which the server keeps only a digest. */
export function ShownOnce({ title, label, secret, onClose, children }: Props) {
  return (
    <Dialog title={title} size="medium" sticky onClose={onClose}>
      <Notice tone="warn">Copy it now. It cannot be shown again.</Notice>
      <div className="stack tight">
        <h3>{label}</h3>
        <Code label={label}>{secret}</Code>
      </div>
      {children}
    </Dialog>
  );
}
