import { useState, useSyncExternalStore } from "react";
import { refreshFiles } from "../../api/cache";
import { api, call } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { Notice } from "../../ui/Notice";
import { TextDiff } from "../../ui/TextDiff";
import { toast, useAction } from "../../ui/toast";
import type { Draft, OnDisk } from "./draft";

/** Saves a draft, and says so if that is refused. It gives whether the disk now has it. */
export async function save(draft: Draft): Promise<boolean> {
  const saved = await draft.save();
  if (!saved) toast("Not saved, since the file has changed on the disk. Both versions are kept.", "warn");
  return saved;
}

function Comparison({ draft, disk, onClose }: { draft: Draft; disk: OnDisk; onClose: () => void }) {
  const [copy, setCopy] = useState(draft.path.replace(/(\.(orch|tran|sync|test))?(\.\w+)?$/, "-mine$&"));
  const { text } = draft.get();
  const overwrite = useAction(() => {
    draft.overrule();
    return save(draft);
  });
  const keepBoth = async () => {
    await call(api.PUT("/api/v1/files/{path}", { params: { path: { path: copy } }, body: { text } }));
    draft.discard();
    toast(`Your version is now ${copy}.`);
    await refreshFiles();
  };
  const others = (
    <>
      <Button onClick={() => draft.discard()}>Take the disk's</Button>
      <Button kind="danger" busy={overwrite.isPending} onClick={() => overwrite.mutate()}>
        Overwrite it with mine
      </Button>
    </>
  );
  return (
    <Dialog
      title={`Two versions of ${draft.path}`}
      size="large"
      onClose={onClose}
      onSubmit={keepBoth}
      submitLabel="Keep both"
      extra={others}
    >
      <Field label="To keep both, save mine as">
        <Input value={copy} onChange={setCopy} required />
      </Field>
      <TextDiff before={disk.text} after={text} beforeTitle="On the disk" afterTitle="Mine" />
    </Dialog>
  );
}

/** Says that the file has changed under a draft, and lets the user choose. */
export function Conflict({ draft }: { draft: Draft }) {
  const { conflict } = useSyncExternalStore(draft.subscribe, draft.get);
  return conflict && <Choice draft={draft} disk={conflict} />;
}

function Choice({ draft, disk }: { draft: Draft; disk: OnDisk }) {
  const [comparing, setComparing] = useState(false);
  const compare = (
    <Button small onClick={() => setComparing(true)}>
      Compare
    </Button>
  );
  return (
    <div className="design-banner">
      <Notice tone="warn" actions={compare}>
        This file was {disk.version ? "changed" : "deleted"} on the disk while you had unsaved changes. Yours are still here.
      </Notice>
      {comparing && <Comparison draft={draft} disk={disk} onClose={() => setComparing(false)} />}
    </div>
  );
}
