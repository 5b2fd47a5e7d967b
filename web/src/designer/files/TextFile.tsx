import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { type ReactNode, useRef, useSyncExternalStore } from "react";
import { api, call } from "../../api/client";
import { to } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { RunStatus } from "../../ui/Badge";
import { Button, LinkButton } from "../../ui/Button";
import { CodeEditor } from "../../ui/editor/CodeEditor";
import { duration } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty } from "../../ui/States";
import { Table } from "../../ui/Table";
import { useAction } from "../../ui/toast";
import { useShortcuts } from "../shortcuts";
import { Conflict, save } from "./Conflict";
import type { Draft } from "./draft";
import { FileBar } from "./FileBar";
import { kindOf, languageOf } from "./kinds";

/** A draft's text in an editor. All that is typed in one visit is one step to the draft's undo. */
function DraftText({ draft }: { draft: Draft }) {
  const { text } = useSyncExternalStore(draft.subscribe, draft.get);
  const typed = useRef<string>(undefined);
  const type = (next: string) => {
    draft.change(next, typed.current === draft.get().text && draft.isDirty);
    typed.current = next;
  };
  return <CodeEditor fill label={draft.path} language={languageOf(draft.path)} value={text} onChange={type} />;
}

/** Any file as text. The children are further buttons. */
export function TextFile({ draft, notice, children }: { draft: Draft; notice?: ReactNode; children?: ReactNode }) {
  const { path } = draft;
  const { environment } = useSession();
  const { text } = useSyncExternalStore(draft.subscribe, draft.get);
  const saving = useAction(() => save(draft));
  const tests = useMutation({
    mutationFn: () => call(api.POST("/api/v1/tests", { body: { paths: [path], drafts: { [path]: text }, environment } })),
  });
  useShortcuts([{ label: "Save", keys: "Mod+S", whileTyping: true, run: () => saving.mutate() }]);
  return (
    <>
      <FileBar path={path}>
        {children}
        {kindOf(path) === "sync" && <LinkButton href={to.sync(path)}>Show its status</LinkButton>}
        {kindOf(path) === "test" && (
          <Button icon={FlaskConical} busy={tests.isPending} onClick={() => tests.mutate()}>
            Run the tests
          </Button>
        )}
        <Button disabled={!draft.isDirty} onClick={() => draft.discard()}>
          Discard
        </Button>
        <Button kind="primary" disabled={!draft.isDirty} busy={saving.isPending} onClick={() => saving.mutate()}>
          Save
        </Button>
      </FileBar>
      <Conflict draft={draft} />
      <div className="design-banner">{notice}</div>
      <DraftText draft={draft} />
      {(tests.data || tests.error) && (
        <div className="test-results">
          <ErrorNotice error={tests.error} />
          {tests.data && (
            <Table
              label="Tests"
              rows={tests.data.cases}
              keyOf={(_, index) => index}
              empty={<Empty title="This file has no cases" />}
              columns={[
                { title: "Result", cell: (c) => <RunStatus status={c.status} /> },
                { title: "Case", cell: (c) => c.name },
                { title: "Message", kind: "wide", cell: (c) => <pre className="prose">{c.message}</pre> },
                { title: "Time", kind: "number", cell: (c) => duration(c.seconds) },
              ]}
            />
          )}
        </div>
      )}
    </>
  );
}
