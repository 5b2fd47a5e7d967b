import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, GitCommitHorizontal, GitMerge } from "lucide-react";
import { useState } from "react";
import { type Api, api, call } from "../../api/client";
import { useParameter } from "../../shell/addresses";
import { Button } from "../../ui/Button";
import { CopyButton } from "../../ui/Code";
import { Select } from "../../ui/Field";
import { count, dateTime } from "../../ui/format";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Ago } from "../../ui/Time";
import { ChangeMark, FileDiff, FileName } from "./FileDiff";
import { fullName, gitKey, type Status, shortId, useBranches } from "./queries";

/** In a commit of more files than this, they start folded. */
const MOST_OPEN = 10;

const readLog = (query: { revision?: string; before?: string; limit?: number }) => call(api.GET("/api/v1/git/log", { params: { query } }));

const subjectOf = ({ message }: Api<"GitCommit">) => message.split("\n", 1)[0] ?? "";

function CommittedFile({ file, startsOpen }: { file: Api<"FileDiff">; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <section className="stack tight" aria-label={file.path}>
      <button type="button" className="git-file row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        <ChangeMark change={file.change} />
        <FileName path={file.path} />
      </button>
      {isOpen && <FileDiff file={file} beforeTitle="Before" afterTitle="After" />}
    </section>
  );
}

function Commit({ id }: { id: string }) {
  // A commit never changes, so no change of a file refreshes it.
  const query = useQuery({
    queryKey: ["commit", id],
    queryFn: () =>
      Promise.all([readLog({ revision: id, limit: 1 }), call(api.GET("/api/v1/git/diff", { params: { query: { commit: id } } }))]),
    staleTime: Infinity,
  });
  return (
    <Loaded query={query}>
      {([{ commits }, { files }]) => (
        <>
          {commits.map((commit) => (
            <div key={commit.id} className="stack tight">
              <h2 className="prose">{subjectOf(commit)}</h2>
              {commit.message.includes("\n") && <p className="prose">{commit.message.slice(subjectOf(commit).length).trim()}</p>}
              <div className="row wrap muted">
                <span className="prose">
                  {commit.author} ({commit.email}) · {dateTime(commit.time)} · {count(files.length, "file")}
                  {commit.parents.length > 1 && ", compared with the first parent"} · <code title={commit.id}>{shortId(commit.id)}</code>
                </span>
                <CopyButton text={commit.id} />
              </div>
            </div>
          ))}
          {files.map((file) => (
            <CommittedFile key={file.path} file={file} startsOpen={files.length <= MOST_OPEN} />
          ))}
        </>
      )}
    </Loaded>
  );
}

export function History({ status }: { status: Status }) {
  const [branch, setBranch] = useParameter("branch");
  const [asked, setAsked] = useParameter("commit");
  const others = useBranches().data?.branches.filter(({ current }) => !current) ?? [];
  const log = useInfiniteQuery({
    queryKey: gitKey("log", branch, status.commit),
    queryFn: ({ pageParam }) => readLog({ revision: branch || undefined, before: pageParam || undefined }),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
  });
  const shown = asked || log.data?.pages[0]?.commits[0]?.id;
  if (!status.commit && others.length === 0) {
    return (
      <Card flush className="git-split">
        <Empty icon={GitCommitHorizontal} title="No commits yet">
          Make the first one under Changes, or pull from a remote.
        </Empty>
      </Card>
    );
  }
  return (
    <Card flush className="git-split">
      <div className="git-side">
        <header className="row">
          <Select
            className="grow"
            aria-label="History of"
            options={[["", status.branch ?? "What is checked out"], ...others.map(fullName)]}
            value={branch}
            onChange={(name) => {
              setBranch(name);
              setAsked("");
            }}
          />
        </header>
        <Loaded query={log}>
          {({ pages }) => (
            <ul className="git-list" aria-label="Commits">
              {pages
                .flatMap(({ commits }) => commits)
                .map((commit) => (
                  <li key={commit.id} className="git-item">
                    <button
                      type="button"
                      className="git-two-lines grow"
                      aria-current={commit.id === shown}
                      onClick={() => setAsked(commit.id)}
                    >
                      <span className="truncate" title={subjectOf(commit)}>
                        {subjectOf(commit)}
                      </span>
                      <span className="row muted small nowrap">
                        <span className="truncate">{commit.author}</span>
                        <Ago time={commit.time} />
                        <span className="grow" />
                        {commit.parents.length > 1 && <GitMerge role="img" aria-label="Merge" />}
                        <code>{shortId(commit.id)}</code>
                      </span>
                    </button>
                  </li>
                ))}
              {log.hasNextPage && (
                <li>
                  <Button kind="quiet" busy={log.isFetchingNextPage} onClick={() => log.fetchNextPage()}>
                    Show older commits
                  </Button>
                </li>
              )}
            </ul>
          )}
        </Loaded>
      </div>
      <section className="git-main" aria-label="Commit">
        <div key={shown} className="git-body stack">
          {shown && <Commit id={shown} />}
        </div>
      </section>
    </Card>
  );
}
