import type { ReactNode } from "react";
import { Badge } from "../../ui/Badge";
import { stemOf } from "../../ui/format";
import { useTitle } from "../../ui/Page";
import { useUnsaved } from "./drafts";
import { isJob, KINDS, kindOf, nameOf } from "./kinds";

/** The line above an open file: its name, whether it is saved, and its buttons. */
export function FileBar({ path, readOnly, children }: { path: string; readOnly?: boolean; children: ReactNode }) {
  const { icon: Icon } = KINDS[kindOf(path)];
  const name = isJob(path) ? stemOf(path) : nameOf(path);
  const isUnsaved = useUnsaved().includes(path);
  useTitle(name);
  return (
    <header className="file-bar row">
      <Icon className="file-icon" data-kind={kindOf(path)} />
      <h1 className="truncate" title={path}>
        {name}
      </h1>
      {readOnly ? <Badge>Read only</Badge> : isUnsaved && <Badge tone="warn">Unsaved</Badge>}
      <span className="grow" />
      {children}
    </header>
  );
}
