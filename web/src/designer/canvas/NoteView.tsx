import { type NodeProps, NodeResizer } from "@xyflow/react";
import { memo, type ReactNode } from "react";
import { Markdown } from "../../ui/Markdown";
import type { NoteNode } from "./elements";

export const NoteView = memo(
  ({ data: { note, editable }, selected }: NodeProps<NoteNode>): ReactNode => (
    <>
      <div className="note" data-colour={note.theme?.replace("light-", "")}>
        {note.content ? <Markdown>{note.content}</Markdown> : <span className="muted">An empty note</span>}
      </div>
      <NodeResizer isVisible={selected && editable} minWidth={80} minHeight={40} color="var(--accent)" />
    </>
  ),
);
