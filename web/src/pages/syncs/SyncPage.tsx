import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { isGoingOn } from "../../api/liveRun";
import { POLL_MS } from "../../api/queries";
import { useFileInAddress, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { LinkButton } from "../../ui/Button";
import { stemOf } from "../../ui/format";
import { Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { type Tab, Tabs } from "../../ui/Tabs";
import { ChangesTab, waitingIn } from "./one/ChangesTab";
import { RejectsTab } from "./one/RejectsTab";
import { ResyncProgress, useResync } from "./one/resync";
import { SchemaTab } from "./one/SchemaTab";
import { StatusTab } from "./one/StatusTab";
import { SyncActions } from "./one/SyncActions";
import { Troubles } from "./one/Troubles";
import { useVerify, VerifyTab } from "./one/VerifyTab";
import { Ends } from "./parts";
import { runsQuery, type Sync, useOpenAlerts, useReport, useStatus, useSyncs } from "./queries";
import { SyncState, useSchedulesOf } from "./state";

const PARENT = { title: "Syncs", href: "/syncs" };
const RUNS_SHOWN = 8;

export function SyncPage() {
  const { environment } = useSession();
  const file = useFileInAddress();
  const query = useSyncs();
  const sync = query.data?.syncs.find(({ path }) => path === file);
  if (sync) return <OneSync key={`${environment} ${file}`} sync={sync} />;
  return (
    <Page title={stemOf(file)} parent={PARENT}>
      <Loaded query={query}>
        {() => (
          <Empty icon={SearchX} title="There is no such sync" action={<LinkButton href={PARENT.href}>All syncs</LinkButton>}>
            The environment {environment} has no file {file}.
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}

function OneSync({ sync }: { sync: Sync }) {
  const { environment, may } = useSession();
  const schedules = useSchedulesOf()(sync.path);
  const runs = useQuery({
    ...runsQuery(environment, RUNS_SHOWN, sync.path),
    // Whoever has just started a run waits to see it end.
    refetchInterval: ({ state }) => (state.data?.some((run) => run.kind === "sync" && isGoingOn(run)) ? POLL_MS / 4 : POLL_MS),
  });
  const status = useStatus(sync.path, runs.error ? (runs.data ?? []) : runs.data);
  const report = useReport(runs.data?.find((run) => run.status === "running"));
  // These two go on while the user looks at other tabs.
  const [resync, verify] = [useResync(sync), useVerify(sync)];

  const tabs: (Tab<string> | false)[] = [
    { id: "status", title: "Status" },
    { id: "schema", title: "Schema" },
    { id: "changes", title: "Schema changes", count: status.data && waitingIn(status.data).length },
    may("runner") && { id: "rejects", title: "Rejects" },
    may("runner") && { id: "verify", title: "Verify" },
  ];
  const [asked, setTab] = useParameter("tab");
  const tab = tabs.some((one) => one && one.id === asked) ? asked : "status";
  const byStatus = Map.groupBy(status.data?.tables ?? [], (table) => table.status);
  const tables = Object.fromEntries([...byStatus].map(([name, some]) => [name, some.length]));
  const alerts = useOpenAlerts()(sync.path);
  const doubt = (runs.error ?? status.error)?.message;
  const signs = { schedules, tables, started: status.data?.started, retrying: report?.retrying, alerts, doubt };
  return (
    <Page
      title={sync.name}
      parent={PARENT}
      badge={runs.data && <SyncState runs={runs.data} {...signs} />}
      about={<Ends sync={sync} />}
      actions={<SyncActions sync={sync} schedules={schedules} runs={runs.data ?? []} started={!!status.data?.started} resync={resync} />}
    >
      <Tabs label="About the sync" tabs={tabs} value={tab} onChange={(id) => setTab(id === "status" ? "" : id)} />
      <ResyncProgress resync={resync} />
      {tab === "status" && (
        <>
          <Troubles sync={sync} runs={runs.data ?? []} report={report} alerts={alerts} warnings={status.data?.warnings ?? []} />
          <StatusTab sync={sync} schedules={schedules} status={status} runs={runs} resync={resync} />
        </>
      )}
      {tab === "schema" && <SchemaTab sync={sync} status={status} />}
      {tab === "changes" && <Loaded query={status}>{(data) => <ChangesTab status={data} resync={resync} />}</Loaded>}
      {tab === "rejects" && <RejectsTab sync={sync} status={status.data} />}
      {tab === "verify" && <VerifyTab sync={sync} started={status.data?.started} verify={verify} />}
    </Page>
  );
}
