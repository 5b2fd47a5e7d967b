import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck, Undo2 } from "lucide-react";
import { useState } from "react";
import { refreshFiles } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { to, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Button, LinkButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, TextArea } from "../../ui/Field";
import { count, number } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { useStored } from "../../ui/stored";
import { toast } from "../../ui/toast";
import { ChangeMark, FileDiff, FileName } from "./FileDiff";
import { gitKey, type Status, shortId } from "./queries";

type Change = Api<"FileChange">;

const pathsOf = (changes: Change[]) => changes.map(({ path }) => path);

function CommitForm({ chosen, branch }: { chosen: Change[]; branch?: string }) {
  const { me } = useSession();
  const [message, setMessage] = useStored(`git.message.${me.name}`, "");
  const commit = useMutation({
    mutationFn: () => call(api.POST("/api/v1/git/commit", { body: { message, paths: pathsOf(chosen) } })),
    onSuccess: ({ id }) => {
      setMessage("");
      toast(`Committed ${shortId(id)}`);
    },
    onSettled: refreshFiles,
  });
  const isReady = !!branch && chosen.length > 0 && !!message.trim() && !commit.isPending;
  const submit = (event: React.SyntheticEvent) => {
    event.preventDefault();
    if (isReady) commit.mutate();
  };
  return (
    <form className="git-commit stack tight" onSubmit={submit}>
      <TextArea
        aria-label="Commit message"
        placeholder="What has changed, and why"
        value={message}
        onChange={setMessage}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
      />
      <ErrorNotice error={commit.error} />
      <Button type="submit" kind="primary" busy={commit.isPending} disabled={!isReady} title="Ctrl+Enter">
        Commit {count(chosen.length, "file")}
      </Button>
      <p className="muted small prose">{branch ? `As ${me.name}, on ${branch}` : "Switch to a branch to commit."}</p>
    </form>
  );
}

function DiscardDialog({ changes, onClose }: { changes: Change[]; onClose: () => void }) {
  const added = changes.filter(({ change }) => change === "added").length;
  const discard = () => call(api.POST("/api/v1/git/discard", { body: { paths: pathsOf(changes) } })).finally(refreshFiles);
  return (
    <Dialog
      title={`Discard the changes to ${count(changes.length, "file")}?`}
      danger
      submitLabel="Discard"
      onSubmit={discard}
      onClose={onClose}
    >
      <p>They are lost for good, whoever made them.{added > 0 && ` This deletes ${count(added, "new file")}.`}</p>
      <ul className="git-list">
        {changes.map(({ path, change }) => (
          <li key={path} className="row">
            <ChangeMark change={change} />
            <FileName path={path} />
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

function WorkingDiff({ path, commit }: { path: string; commit?: string }) {
  const diff = useQuery({
    queryKey: gitKey("diff", commit, path),
    queryFn: () => call(api.GET("/api/v1/git/diff", { params: { query: { path } } })),
    gcTime: 0, // what is about to be committed must not be shown as it once was
  });
  return <Loaded query={diff}>{({ files: [file] }) => file && <FileDiff file={file} beforeTitle="Last commit" afterTitle="Now" />}</Loaded>;
}

export function Changes({ status: { changes, branch, commit } }: { status: Status }) {
  const [file, setFile] = useParameter("file");
  // The files are shared. One that somebody changes while this is open is not chosen behind the user's back.
  const [ticked, setTicked] = useState<ReadonlySet<string>>(() => new Set(pathsOf(changes)));
  const [discarding, setDiscarding] = useState<Change[]>();
  const chosen = changes.filter(({ path }) => ticked.has(path));
  const shown = changes.find(({ path }) => path === file) ?? changes[0];
  const tick = (path: string, on: boolean) => setTicked(new Set(pathsOf(changes).filter((one) => (one === path ? on : ticked.has(one)))));
  return (
    <Card flush className="git-split">
      {shown ? (
        <>
          <div className="git-side">
            <header className="row">
              <Checkbox
                aria-label="Choose all"
                value={chosen.length === changes.length}
                onChange={(all) => setTicked(new Set(all ? pathsOf(changes) : []))}
              >
                {number(chosen.length)} of {number(changes.length)} chosen
              </Checkbox>
              <span className="grow" />
              <Button kind="quiet" small icon={Undo2} disabled={chosen.length === 0} onClick={() => setDiscarding(chosen)}>
                Discard chosen
              </Button>
            </header>
            <ul className="git-list" aria-label="Changed files">
              {changes.map(({ path, change }) => (
                <li key={path} className="git-item">
                  <Checkbox aria-label={`Choose ${path}`} value={ticked.has(path)} onChange={(on) => tick(path, on)} />
                  <button type="button" className="row grow" aria-current={path === shown.path} onClick={() => setFile(path)}>
                    <FileName path={path} />
                    <ChangeMark change={change} />
                  </button>
                </li>
              ))}
            </ul>
            <CommitForm chosen={chosen} branch={branch} />
          </div>
          <section className="git-main" aria-label="Differences">
            <header className="row">
              <FileName path={shown.path} />
              {shown.change !== "deleted" && (
                <LinkButton kind="quiet" small href={to.design(shown.path)}>
                  Open
                </LinkButton>
              )}
              <Button small icon={Undo2} onClick={() => setDiscarding([shown])}>
                Discard
              </Button>
            </header>
            <div key={shown.path} className="git-body stack">
              <WorkingDiff path={shown.path} commit={commit} />
            </div>
          </section>
        </>
      ) : (
        <Empty icon={CircleCheck} title="Nothing to commit">
          Each file is as it was last committed.
        </Empty>
      )}
      {discarding && <DiscardDialog changes={discarding} onClose={() => setDiscarding(undefined)} />}
    </Card>
  );
}
