import { useState } from "react";
import { flushSync } from "react-dom";
import { useLocation } from "wouter";
import { refreshFiles } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { to, useFileInAddress } from "../../shell/addresses";
import { Dialog } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { useDrafts, useUnsaved } from "./drafts";
import { type FileKind, KINDS } from "./kinds";

const TEST_TEMPLATE = `# The job runs on a scratch warehouse that has only the given tables.
job: my_job.tran.yaml
given:
  raw.orders:
    - {id: 1, status: paid}
    - {id: 2, status: open}
expect:
  tables:
    mart.paid_orders:
      - {id: 1, status: paid}
`;

function create(kind: FileKind, path: string): Promise<unknown> {
  const params = { path: { path } };
  switch (kind) {
    case "orchestration":
      return call(
        api.POST("/api/v1/jobs", { body: { path, edits: [{ add: { name: "Start", type: "start", position: { x: 0, y: 0 } } }] } }),
      );
    case "transformation":
      return call(api.POST("/api/v1/jobs", { body: { path } }));
    case "folder":
      return call(api.PUT("/api/v1/folders/{path}", { params }));
    default:
      return call(api.PUT("/api/v1/files/{path}", { params, body: { text: kind === "test" ? TEST_TEMPLATE : "" } }));
  }
}

export function NewFileDialog({ kind, folder, onClose }: { kind: FileKind; folder: string; onClose: () => void }) {
  const [name, setName] = useState("");
  const [, navigate] = useLocation();
  const { title, ending } = KINDS[kind];
  const typed = name.trim();
  const path = (folder && `${folder}/`) + typed + (typed.endsWith(ending) ? "" : ending);
  const submit = async () => {
    await create(kind, path);
    await refreshFiles();
    if (kind !== "folder") navigate(to.design(path));
  };
  return (
    <Dialog title={`New ${title}`} onClose={onClose} onSubmit={submit} submitLabel="Create" submitDisabled={!typed}>
      <Field label="Name" hint={typed ? `It will be ${path}.` : "A / in the name makes a folder."}>
        <Input value={name} onChange={setName} />
      </Field>
    </Dialog>
  );
}

const isWithin = (path: string, entry: string) => path === entry || path.startsWith(`${entry}/`);

interface EntryProps {
  entry: Api<"FileEntry">;
  onClose: () => void;
}

export function MoveDialog({ entry, onClose }: EntryProps) {
  const [target, setTarget] = useState(entry.path);
  const open = useFileInAddress();
  const unsaved = useUnsaved().find((path) => isWithin(path, entry.path));
  const [, navigate] = useLocation();
  const submit = async () => {
    if (unsaved) throw new Error(`${unsaved} has unsaved changes; save or discard them first`);
    await call(api.POST("/api/v1/files/{path}/move", { params: { path: { path: entry.path } }, body: { to: target } }));
    if (isWithin(open, entry.path)) flushSync(() => navigate(to.design(target + open.slice(entry.path.length)), { replace: true }));
    await refreshFiles();
  };
  return (
    <Dialog
      title={`Rename or move ${entry.path}`}
      onClose={onClose}
      onSubmit={submit}
      submitLabel="Move"
      submitDisabled={target === entry.path}
    >
      <Field label="New path" hint="Jobs and schedules that name the old path are not changed.">
        <Input value={target} onChange={setTarget} required />
      </Field>
    </Dialog>
  );
}

export function DeleteDialog({ entry, onClose }: EntryProps) {
  const drafts = useDrafts();
  const open = useFileInAddress();
  const [, navigate] = useLocation();
  const submit = async () => {
    await call(
      api.DELETE("/api/v1/files/{path}", { params: { path: { path: entry.path }, header: { "If-Match": entry.version ?? "*" } } }),
    );
    if (open === entry.path) flushSync(() => navigate("/design", { replace: true }));
    drafts.forget(entry.path);
    await refreshFiles();
  };
  return (
    <Dialog title={`Delete ${entry.path}?`} onClose={onClose} onSubmit={submit} submitLabel="Delete" danger>
      <p>
        {entry.kind === "folder" ? "Only an empty folder can be deleted." : "Unless it is committed to Git, it cannot be brought back."}
      </p>
    </Dialog>
  );
}
