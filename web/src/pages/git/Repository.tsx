import { ArrowDown, ArrowUp, GitBranch, RefreshCw, X } from "lucide-react";
import { useParameter } from "../../shell/addresses";
import { Badge } from "../../ui/Badge";
import { Button, IconButton, LinkButton } from "../../ui/Button";
import { Select } from "../../ui/Field";
import { count, messageOf } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Page } from "../../ui/Page";
import { Tabs } from "../../ui/Tabs";
import { Branches } from "./Branches";
import { Changes } from "./Changes";
import { Conflicts } from "./Conflicts";
import { History } from "./History";
import { type Status, shortId, useRemotes } from "./queries";
import { Remotes } from "./Remotes";
import { useTransfer } from "./useTransfer";

/** How the branch stands to the default remote. */
function standing({ branch, upstream, ahead, behind }: Status, remote: string | undefined): string {
  if (!branch) return "No branch is checked out. Switch to one, or create one.";
  if (!remote) return "The commits are only on this server.";
  if (!upstream) return `This branch has not been seen at ${remote}. Fetch to look, or push to put it there.`;
  const gaps = [ahead > 0 && `${count(ahead, "commit")} ahead of`, behind > 0 && `${count(behind, "commit")} behind`].filter(Boolean);
  return `${gaps.join(" and ") || "Level with"} ${upstream}, as of the last fetch.`;
}

/** `error` says why the status could not be refreshed. */
export function Repository({ status, error }: { status: Status; error: unknown }) {
  const [asked, setTab] = useParameter("tab");
  const [askedRemote, setRemote] = useParameter("remote");
  const remotes = useRemotes().data?.remotes.map(({ name = "" }) => name);
  const usual = remotes?.includes("origin") ? "origin" : remotes?.[0];
  const remote = remotes?.includes(askedRemote) ? askedRemote : usual;
  const { transfer, merge, setMerge } = useTransfer(remote ?? "");

  const tabs = [
    { id: "changes", title: "Changes", count: status.changes.length, content: <Changes status={status} /> },
    { id: "history", title: "History", content: <History status={status} /> },
    { id: "branches", title: "Branches", content: <Branches status={status} /> },
    { id: "remotes", title: "Remotes", content: <Remotes /> },
  ] as const;
  const tab = tabs.find(({ id }) => id === asked) ?? tabs[0];

  const action = (name: "fetch" | "pull" | "push", isPossible: boolean) => ({
    busy: transfer.isPending && transfer.variables === name,
    disabled: transfer.isPending || !isPossible,
    onClick: () => transfer.mutate(name),
  });
  const tally = (commits: number) => remote === usual && commits > 0 && <Badge tone="info">{commits}</Badge>;
  const actions = remote ? (
    <>
      {remotes && remotes.length > 1 && <Select aria-label="Remote" title="Remote" options={remotes} value={remote} onChange={setRemote} />}
      <Button icon={RefreshCw} title="Learns of new commits, and changes no file" {...action("fetch", true)}>
        Fetch
      </Button>
      <Button icon={ArrowDown} title="Merges the remote's commits into the files" {...action("pull", !!status.branch)}>
        Pull {tally(status.behind)}
      </Button>
      <Button icon={ArrowUp} title="Sends this branch's commits" {...action("push", !!status.branch && !!status.commit)}>
        Push {tally(status.ahead)}
      </Button>
    </>
  ) : (
    remotes && tab.id !== "remotes" && <LinkButton href="/git?tab=remotes">Set up a remote</LinkButton>
  );
  const head = status.branch ?? shortId(status.commit ?? "");
  const badge = (
    <Badge icon={GitBranch} title={head}>
      <span className="git-branch truncate">{head}</span>
    </Badge>
  );
  return (
    <Page title="Git" badge={badge} about={standing(status, usual)} actions={!merge && actions} fill>
      {!!error && <Notice tone="warn">This may be out of date. {messageOf(error)}</Notice>}
      <ErrorNotice error={transfer.error} actions={<IconButton icon={X} label="Dismiss" small onClick={transfer.reset} />} />
      {merge ? (
        <Conflicts merge={merge} onChange={setMerge} onFinish={() => transfer.mutate("pull")} busy={transfer.isPending} />
      ) : (
        <>
          <Tabs label="Git" tabs={[...tabs]} value={tab.id} onChange={(id) => setTab(id === "changes" ? "" : id)} />
          {tab.content}
        </>
      )}
    </Page>
  );
}
