import "./RunsPage.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { History, SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import type { Step } from "../../api/liveRun";
import { POLL_MS } from "../../api/queries";
import { to, useParameter } from "../../shell/addresses";
import { RunStatus, StatusIcon } from "../../ui/Badge";
import { cx } from "../../ui/cx";
import { dateTime, duration, number, stemOf } from "../../ui/format";
import { Card, Page } from "../../ui/Page";
import { Pager, usePaging } from "../../ui/Pager";
import { Empty, Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { Tabs } from "../../ui/Tabs";
import { Elapsed } from "./Elapsed";
import { isNarrowed, queryOf, type RunFilter, useRunFilter } from "./filter";
import { launcherOf } from "./launcher";
import { RunFilters } from "./RunFilters";
import { labelOf } from "./steps";

export function RunsPage() {
  const filter = useRunFilter();
  const [tab, setTab] = useParameter("tab");
  return (
    <Page title="Runs">
      <Tabs
        label="View"
        tabs={[
          { id: "history", title: "History" },
          { id: "slowest", title: "Slowest steps" },
        ]}
        value={tab === "slowest" ? tab : "history"}
        onChange={(id) => setTab(id === "history" ? "" : id)}
      />
      <RunFilters filter={filter} />
      {tab === "slowest" ? <SlowestSteps filter={filter} /> : <RunList filter={filter} />}
    </Page>
  );
}

function RunList({ filter }: { filter: RunFilter }) {
  const { before } = usePaging();
  const page = useQuery({
    queryKey: ["runs", filter, before],
    queryFn: () => call(api.GET("/api/v1/runs", { params: { query: { ...queryOf(filter), before } } })),
    refetchInterval: POLL_MS,
    placeholderData: keepPreviousData,
  });
  const empty =
    isNarrowed(filter) || before ? (
      <Empty icon={SearchX} title="No run matches" />
    ) : (
      <Empty icon={History} title={filter.environment ? `Nothing has run in ${filter.environment} yet` : "Nothing has run yet"}>
        Run a job from its canvas, or give it a schedule.
      </Empty>
    );
  return (
    <Loaded query={page}>
      {({ runs, next }) => (
        <>
          <Card flush>
            <Table
              label="Runs"
              rows={runs}
              keyOf={({ id }) => id}
              hrefOf={({ id }) => to.run(id)}
              empty={empty}
              columns={[
                { title: "Run", cell: ({ id }) => <Link href={to.run(id)}>{id}</Link> },
                { title: "Status", cell: ({ status }) => <RunStatus status={status} /> },
                {
                  title: "Job or sync",
                  kind: "wide",
                  cell: ({ job, status, message }) => (
                    <>
                      <div className="truncate run-job" title={job}>
                        {stemOf(job)}
                      </div>
                      {message && (
                        <div className={cx("run-gist small", status === "failed" ? "bad" : "muted")} title={message}>
                          {message.replace(`${job}: `, "")}
                        </div>
                      )}
                    </>
                  ),
                },
                !filter.environment && { title: "Environment", cell: ({ environment }) => environment },
                {
                  title: "Launched by",
                  cell: (run) => (
                    <div className="truncate run-launcher" title={launcherOf(run)}>
                      {launcherOf(run)}
                      {run.attempt > 1 && <span className="muted">, attempt {run.attempt}</span>}
                    </div>
                  ),
                },
                { title: "Started", cell: ({ status, started }) => (started && status !== "queued" ? dateTime(started) : "–") },
                { title: "Took", kind: "number", cell: (run) => <Elapsed of={run} /> },
                { title: "Rows", kind: "number", cell: ({ rows }) => (rows > 0 ? number(rows) : <span className="muted">0</span>) },
              ]}
            />
          </Card>
          <Pager next={next} />
        </>
      )}
    </Loaded>
  );
}

const placeOf = (step: Step) => `${to.run(step.run)}?step=${step.number}`;

function SlowestSteps({ filter }: { filter: RunFilter }) {
  const slowest = useQuery({
    queryKey: ["slowest steps", filter],
    queryFn: () => call(api.GET("/api/v1/steps/slowest", { params: { query: { ...queryOf(filter), limit: 50 } } })),
    refetchInterval: 5 * POLL_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={slowest}>
      {({ steps }) => (
        <Card flush>
          <Table
            label="Slowest steps"
            rows={steps}
            keyOf={placeOf}
            hrefOf={placeOf}
            empty={<Empty icon={SearchX} title="These runs have no finished step" />}
            columns={[
              {
                title: "Step",
                kind: "wide",
                cell: (step) => (
                  <div className="row" title={`${labelOf(step)} in ${step.job}`}>
                    <StatusIcon status={step.status} />
                    <Link href={placeOf(step)} className="truncate">
                      {labelOf(step)}
                    </Link>
                    <span className="grow truncate muted">in {stemOf(step.job)}</span>
                  </div>
                ),
              },
              { title: "Type", cell: ({ type }) => <span className="muted">{type}</span> },
              { title: "Run", cell: ({ run }) => run },
              { title: "Started", cell: ({ started }) => started && dateTime(started) },
              { title: "Rows", kind: "number", cell: ({ rows }) => number(rows) },
              {
                title: "Took",
                kind: "number",
                cell: ({ seconds = 0 }) => (
                  <div className="row">
                    <span className="run-share">
                      <span style={{ width: `${(100 * seconds) / (steps[0]?.seconds || 1)}%` }} />
                    </span>
                    <span className="run-took">{duration(seconds)}</span>
                  </div>
                ),
              },
            ]}
          />
        </Card>
      )}
    </Loaded>
  );
}
