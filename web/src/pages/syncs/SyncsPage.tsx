import { useQueries, useQuery } from "@tanstack/react-query";
import { Plus, RefreshCw } from "lucide-react";
import { Link } from "wouter";
import type { Api } from "../../api/client";
import type { Run } from "../../api/liveRun";
import { POLL_MS } from "../../api/queries";
import { to, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Badge, StatusIcon } from "../../ui/Badge";
import { LinkButton } from "../../ui/Button";
import { dateTime } from "../../ui/format";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Ago, useNow } from "../../ui/Time";
import { titleOfKind } from "../alerts/kinds";
import { Ends, isFound, LongTable, Name, Search } from "./parts";
import { runsQuery, type Sync, useOpenAlerts, useReport, useSamples, useSyncs } from "./queries";
import { lagInWords, type Signs, SyncState, timesOf, useSchedulesOf } from "./state";

export function SyncsPage() {
  const { may } = useSession();
  const query = useSyncs();
  const [search, setSearch] = useParameter("search");
  const hasAny = !!query.data?.syncs.length;
  const add = may("editor") && (
    <LinkButton kind="primary" icon={Plus} href={to.newSync()}>
      New sync
    </LinkButton>
  );
  const actions = hasAny && (
    <>
      <Search label="Search syncs" value={search} onChange={setSearch} />
      {add}
    </>
  );
  return (
    <Page title="Syncs" actions={actions}>
      <Loaded query={query}>
        {({ syncs }) => (
          <Card flush>
            {hasAny ? (
              <SyncTable syncs={syncs.filter(({ path, from = "", to = "" }) => isFound(search, `${path} ${from} ${to}`))} />
            ) : (
              <Empty icon={RefreshCw} title="No syncs yet" action={add}>
                A sync keeps a copy of a database, an API or files in your warehouse.
              </Empty>
            )}
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

const RECENT_RUNS = 200;

/** Gives a file's latest runs. One request covers most files, and only one that has long been quiet needs its own. */
function useRunsOf(syncs: Sync[]): [(file: string) => Run[] | undefined, Error | null] {
  const { environment } = useSession();
  const schedulesOf = useSchedulesOf();
  const { data: recent, error } = useQuery({ ...runsQuery(environment, RECENT_RUNS), refetchInterval: POLL_MS });
  const quiet = recent && recent.length >= RECENT_RUNS ? syncs.filter(({ path }) => recent.every(({ job }) => job !== path)) : [];
  const older = useQueries({ queries: quiet.map(({ path }) => runsQuery(environment, 1, path)) }).flatMap(({ data }) => data ?? []);
  const runsOf = (file: string) => {
    // A schedule's come last: they are the ones that are kept up to date.
    const all = [...older, ...(recent ?? []), ...schedulesOf(file).flatMap(({ last }) => last ?? [])];
    const own = new Map(all.filter(({ job }) => job === file).map((run) => [run.id, run]));
    return recent && [...own.values()].sort((a, b) => b.id - a.id);
  };
  return [runsOf, error];
}

function SyncTable({ syncs }: { syncs: Sync[] }) {
  const [schedulesOf, sampleOf, alertsOf] = [useSchedulesOf(), useSamples(), useOpenAlerts()];
  const [runsOf, error] = useRunsOf(syncs);
  return (
    <LongTable
      label="Syncs"
      rows={syncs}
      keyOf={({ path }) => path}
      hrefOf={({ path }) => to.sync(path)}
      empty={<Empty title="No sync matches" />}
      columns={[
        {
          title: "Sync",
          cell: ({ name, path }) => (
            <Link href={to.sync(path)} className="sync-name" title={path}>
              {name}
            </Link>
          ),
        },
        { title: "Source and target", kind: "wide", cell: (sync) => <Ends sync={sync} /> },
        {
          title: "Schedule",
          cell: ({ path, agent }) => (
            <>
              {schedulesOf(path).length > 0 ? <Name>{timesOf(schedulesOf(path))}</Name> : <span className="muted">None</span>}
              {agent && <div className="sync-name muted small">at {agent}</div>}
            </>
          ),
        },
        {
          title: "State",
          cell: ({ path }) => {
            const [runs, sample] = [runsOf(path), sampleOf(path)];
            const signs = { schedules: schedulesOf(path), alerts: alertsOf(path), doubt: error?.message ?? sample?.error };
            return runs && <SampledState runs={runs} sample={sample} {...signs} />;
          },
        },
        { title: "Lag", kind: "number", cell: ({ path, mode }) => <SampledLag sample={sampleOf(path)} hasLog={mode === "cdc"} /> },
        { title: "Last run", cell: ({ path }) => <LastRun run={runsOf(path)?.find(({ status }) => status !== "skipped")} /> },
        { title: "Alerts", cell: ({ path }) => <Alerts alerts={alertsOf(path)} /> },
      ]}
    />
  );
}

const NONE = <span className="muted">–</span>;

function SampledState({ sample, ...signs }: Signs & { sample?: Api<"SyncSample"> }) {
  // Only its report tells that a run is reconnecting. That is long, and so is read only at a sign of trouble.
  const isSuspect = !!signs.doubt || !!sample?.warnings?.length || signs.alerts.length > 0;
  const report = useReport(signs.runs.find(({ status }) => isSuspect && status === "running"));
  return <SyncState tables={sample?.tables} started={sample?.started} retrying={report?.retrying} {...signs} />;
}

/** A sync that rests is sampled once an hour, and "Caught up" must not pass for the present. */
const FRESH_MS = 120_000;

function SampledLag({ sample, hasLog }: { sample?: Api<"SyncSample">; hasLog: boolean }) {
  const now = useNow(10_000);
  if (!sample?.lag) {
    const reason = sample?.error ?? (hasLog ? sample?.warnings?.join("\n") : undefined);
    return reason ? <span title={reason}>Unknown</span> : NONE;
  }
  return (
    <>
      <div title={`As of ${dateTime(sample.at)}`}>{lagInWords(sample.lag)}</div>
      {now - Date.parse(sample.at) > FRESH_MS && (
        <div className="muted small">
          as of <Ago time={sample.at} />
        </div>
      )}
    </>
  );
}

function LastRun({ run }: { run?: Run }) {
  if (!run) return NONE;
  return (
    <Link href={to.run(run.id)} className="row muted" title={run.message || undefined}>
      <StatusIcon status={run.status} />
      <Ago time={run.finished ?? run.started ?? run.enqueued} />
    </Link>
  );
}

function Alerts({ alerts }: { alerts: Api<"Alert">[] }) {
  const [first, ...more] = new Set(alerts.map(({ kind }) => titleOfKind(kind)));
  if (!first) return NONE;
  return (
    <Badge tone={alerts.some(({ kind }) => kind === "failure") ? "bad" : "warn"} title={[first, ...more].join(", ")}>
      {more.length > 0 ? `${first} +${more.length}` : first}
    </Badge>
  );
}
