import { CircleCheck, CircleDashed } from "lucide-react";
import { useState } from "react";
import type { Api } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { CodeEditor } from "../../ui/editor/CodeEditor";
import { number } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { Card } from "../../ui/Page";
import { TextDiff } from "../../ui/TextDiff";
import { FileName, OMITTED } from "./FileDiff";
import { markedLines, markedMerge } from "./markedMerge";
import type { Dispute, Merge } from "./useTransfer";

const CHOICES = [
  ["ours", "Keep ours"],
  ["theirs", "Take theirs"],
  ["text", "Edit the text"],
] as const;

const isSettled = ({ take, text = "" }: Dispute) => !!take && (take !== "text" || markedLines(text).length === 0);

function Side({ title, conflict, side }: { title: string; conflict: Api<"Conflict">; side: "ours" | "theirs" }) {
  const text = conflict[side];
  return (
    <section className="stack tight" aria-label={title}>
      <h3 className="truncate" title={title}>
        {title}
      </h3>
      {text === null ? (
        <Notice tone="warn">This side has deleted the file.</Notice>
      ) : conflict.omitted ? (
        <Notice>{OMITTED}</Notice>
      ) : (
        <TextDiff before={conflict.base ?? ""} after={text} beforeTitle="Before both" afterTitle={side === "ours" ? "Ours" : "Theirs"} />
      )}
    </section>
  );
}

function Settlement({ merge, dispute, onChange }: { merge: Merge; dispute: Dispute; onChange: (dispute: Dispute) => void }) {
  const { conflict, take, text } = dispute;
  const choose = (take: Dispute["take"]) =>
    onChange({ conflict, take, text: text ?? (take === "text" ? markedMerge(conflict) : undefined) });
  return (
    <section className="git-main" aria-label="Conflict">
      <header className="row">
        <FileName path={conflict.path} />
        <div className="git-choices row" role="radiogroup" aria-label="How to settle it">
          {CHOICES.filter(([choice]) => choice !== "text" || !conflict.omitted).map(([choice, label]) => (
            <label key={choice} className="checkbox">
              <input type="radio" name="settlement" checked={take === choice} onChange={() => choose(choice)} />
              {label}
            </label>
          ))}
        </div>
      </header>
      <div className="git-body stack">
        {take && take !== "text" && (
          <Notice>
            {conflict[take] === null
              ? "The file will be deleted."
              : `The whole file will be as in ${take}, with none of the other side's changes to it.`}
          </Notice>
        )}
        <div className="columns">
          <Side title={`Ours: ${merge.ours.branch}`} conflict={conflict} side="ours" />
          <Side title={`Theirs: ${merge.remote}/${merge.ours.branch}`} conflict={conflict} side="theirs" />
        </div>
      </div>
      {take === "text" && (
        <div className="git-merged">
          <header className="row">
            <h3 className="nowrap">Merged text</h3>
            {!isSettled(dispute) && (
              <span className="muted small truncate">
                Keep what you want of each side, and remove the marks at lines {markedLines(text ?? "").join(", ")}.
              </span>
            )}
          </header>
          <CodeEditor
            label="Merged text"
            language={/\.ya?ml$/.test(conflict.path) ? "yaml" : "text"}
            fill
            value={text ?? ""}
            onChange={(edited) => onChange({ ...dispute, text: edited })}
          />
        </div>
      )}
    </section>
  );
}

interface Props {
  merge: Merge;
  /** With undefined, the merge is given up. */
  onChange: (merge: Merge | undefined) => void;
  onFinish: () => void;
  busy: boolean;
}

export function Conflicts({ merge, onChange, onFinish, busy }: Props) {
  const { disputes } = merge;
  const [path, setPath] = useState("");
  const [isCancelling, setCancelling] = useState(false);
  const shown = disputes.find(({ conflict }) => conflict.path === path) ?? disputes[0];
  const settled = disputes.filter(isSettled).length;
  const cancel = () => onChange(undefined);
  return (
    <Card flush className="git-split">
      <div className="git-side">
        <header className="row">
          <h2 className="grow">Conflicts</h2>
          <span className="muted">
            {number(settled)} of {number(disputes.length)} settled
          </span>
        </header>
        <ul className="git-list" aria-label="Conflicts">
          {disputes.map((dispute) => (
            <li key={dispute.conflict.path} className="git-item">
              <button type="button" className="row grow" aria-current={dispute === shown} onClick={() => setPath(dispute.conflict.path)}>
                <FileName path={dispute.conflict.path} />
                {isSettled(dispute) ? (
                  <CircleCheck className="git-settled" role="img" aria-label="Settled" />
                ) : (
                  <CircleDashed className="muted" role="img" aria-label="Not settled" />
                )}
              </button>
            </li>
          ))}
        </ul>
        <div className="git-commit stack tight">
          <p className="muted small">Both sides have changed the same lines. No file changes until you commit the merge.</p>
          <Button kind="primary" busy={busy} disabled={settled < disputes.length} onClick={onFinish}>
            Commit the merge
          </Button>
          <Button disabled={busy} onClick={disputes.some(({ text }) => text !== undefined) ? () => setCancelling(true) : cancel}>
            Cancel the merge
          </Button>
        </div>
      </div>
      {shown && (
        <Settlement
          key={shown.conflict.path}
          merge={merge}
          dispute={shown}
          onChange={(changed) => onChange({ ...merge, disputes: disputes.map((one) => (one === shown ? changed : one)) })}
        />
      )}
      {isCancelling && (
        <Dialog title="Give up the merge?" danger submitLabel="Give up" onSubmit={cancel} onClose={() => setCancelling(false)}>
          <p>The texts that you have edited here are lost. The project's files stay as they are.</p>
        </Dialog>
      )}
    </Card>
  );
}
