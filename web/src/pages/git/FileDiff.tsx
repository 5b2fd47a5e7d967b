import type { Api } from "../../api/client";
import { Notice } from "../../ui/Notice";
import { TextDiff } from "../../ui/TextDiff";

const MARKS = { added: ["good", "A", "Added"], modified: ["warn", "M", "Modified"], deleted: ["bad", "D", "Deleted"] } as const;

export function ChangeMark({ change }: { change: Api<"FileChange">["change"] }) {
  const [tone, letter, name] = MARKS[change];
  return (
    <span className="git-mark" data-tone={tone} role="img" aria-label={name} title={name}>
      {letter}
    </span>
  );
}

/** A path, whose folders are cut before its name is. */
export function FileName({ path }: { path: string }) {
  const at = path.lastIndexOf("/") + 1;
  return (
    <span className="git-path grow" title={path}>
      {at > 0 && <span className="muted truncate">{path.slice(0, at)}</span>}
      <span className="truncate">{path.slice(at)}</span>
    </span>
  );
}

export const OMITTED = "This file is binary or too large to show.";

export function FileDiff({ file, beforeTitle, afterTitle }: { file: Api<"FileDiff">; beforeTitle: string; afterTitle: string }) {
  if (file.omitted) return <Notice>{OMITTED}</Notice>;
  if (file.change === "modified" && file.before === file.after) return <Notice>Only the file's permissions have changed.</Notice>;
  return <TextDiff before={file.before} after={file.after} beforeTitle={beforeTitle} afterTitle={afterTitle} />;
}
