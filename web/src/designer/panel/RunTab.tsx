import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import { POLL_MS } from "../../api/queries";
import { StepTree } from "../../pages/runs/StepTree";
import { to } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { RunStatus } from "../../ui/Badge";
import { IconButton } from "../../ui/Button";
import { duration } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { Empty, Failure, Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { Ago } from "../../ui/Time";
import { useEditor } from "../editor";

function RecentRuns({ job }: { job: string }) {
  const { environment } = useSession();
  const query = useQuery({
    queryKey: ["recent runs", job, environment],
    queryFn: () => call(api.GET("/api/v1/runs", { params: { query: { job, environment, limit: 20 } } })),
    refetchInterval: POLL_MS,
  });
  return (
    <Loaded query={query}>
      {({ runs }) => (
        <Table
          label="Recent runs"
          rows={runs}
          keyOf={({ id }) => id}
          hrefOf={({ id }) => to.design(job, { run: id })}
          empty={
            <Empty title={`This job has not run in ${environment}`}>Press Run, and each step shows its state and rows on the canvas.</Empty>
          }
          columns={[
            { title: "Run", cell: ({ id }) => <Link href={to.design(job, { run: id })}>{id}</Link> },
            { title: "Status", cell: ({ status }) => <RunStatus status={status} /> },
            { title: "Started", cell: ({ started }) => <Ago time={started} /> },
            { title: "Took", kind: "number", cell: ({ seconds }) => seconds !== undefined && duration(seconds) },
            { title: "Message", kind: "wide", cell: ({ message }) => <span title={message}>{message}</span> },
          ]}
        />
      )}
    </Loaded>
  );
}

export function RunTab() {
  const { graph, run: live, showRun } = useEditor();
  const { project } = useSession();
  const { run, steps, error } = live;
  if (error) return <Failure error={error} />;
  if (!run) return <RecentRuns job={graph.job.path} />;
  const isPinned = !!project.environments.find(({ name }) => name === run.environment)?.commit;
  return (
    <>
      <div className="row panel-bar">
        <RunStatus status={run.status} />
        <Link href={to.run(run.id)} className="nowrap">
          Run {run.id}
        </Link>
        <span className="grow truncate muted">
          {run.job !== graph.job.path && `of ${run.job} `}in {run.environment}
          {isPinned && `, of commit ${run.commit.slice(0, 7)} and not of the files as they are`}
          {run.finished && run.seconds !== undefined && `, ${duration(run.seconds)}`}
        </span>
        <IconButton small icon={X} label="Take the run off the canvas" onClick={() => showRun(undefined)} />
      </div>
      {run.status === "failed" && !steps.some(({ status }) => status === "failed") && (
        <div className="panel-form">
          <ErrorNotice error={run.message} />
        </div>
      )}
      <div className="panel-scroll">
        <StepTree steps={steps} message={run.message} />
      </div>
    </>
  );
}
