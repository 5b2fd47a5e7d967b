import "./AlertsPage.css";
import { useQuery } from "@tanstack/react-query";
import { BellRing, CircleCheck } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { queryClient } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { POLL_MS } from "../../api/queries";
import { to } from "../../shell/addresses";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { duration, sentence } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { Card, Page } from "../../ui/Page";
import { Pager, useFilter, usePaging } from "../../ui/Pager";
import { Empty, Loaded } from "../../ui/States";
import { Tabs } from "../../ui/Tabs";
import { Ago } from "../../ui/Time";
import { Channels } from "./Channels";
import { titleOfKind } from "./kinds";

type Alert = Api<"Alert">;

export function AlertsPage() {
  const [wanted, setTab] = useFilter("tab");
  const tab = wanted === "cleared" || wanted === "channels" ? wanted : "open";
  const state = tab === "cleared" ? tab : "open";
  const { before } = usePaging();
  const page = useQuery({
    queryKey: ["alerts", state, before],
    queryFn: () => call(api.GET("/api/v1/alerts", { params: { query: { state, before } } })),
    refetchInterval: POLL_MS,
  });
  // The count in the rail is read less often, and must not disagree with this list.
  const listed = page.data?.alerts.length;
  useEffect(() => {
    if (listed !== undefined) void queryClient.invalidateQueries({ queryKey: ["alerts", "open count"] });
  }, [listed]);
  const toChannels = (
    <Button small onClick={() => setTab("channels")}>
      Show the channels
    </Button>
  );
  return (
    <Page title="Alerts" about="All environments are listed. An alert clears by itself once its cause is gone.">
      <Tabs
        label="View"
        tabs={[
          { id: "open", title: "Open" },
          { id: "cleared", title: "Cleared" },
          { id: "channels", title: "Channels" },
        ]}
        value={tab}
        onChange={(id) => setTab(id === "open" ? "" : id)}
      />
      <Loaded query={page}>
        {({ alerts, channels, next }) =>
          tab === "channels" ? (
            <Channels channels={channels} />
          ) : (
            <>
              {channels.length === 0 && <Notice actions={toChannels}>No one is told of alerts. They are only listed here.</Notice>}
              {channels.some(({ error }) => error) && (
                <Notice tone="warn" actions={toChannels}>
                  Some alerts could not be sent.
                </Notice>
              )}
              <Card flush>
                {alerts.map((alert) => (
                  <AlertRow key={alert.id} alert={alert} />
                ))}
                {alerts.length === 0 && tab === "open" && <Empty icon={CircleCheck} title="No open alerts" />}
                {alerts.length === 0 && tab === "cleared" && <Empty icon={BellRing} title="No alert has cleared in the last 90 days" />}
              </Card>
              <Pager next={next} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

const SYNC_TABS: Record<string, string> = { "schema-change": "changes", rejects: "rejects" };

/** Where to look into an alert, the best place first. */
function placesOf({ kind, run, file, schedule, agent, environment }: Alert): [title: string, href: string][] {
  const places: [string, string][] = [];
  if (run) places.push([`Run ${run}`, to.run(run)]);
  if (file) {
    const isSync = kind !== "broken-file" && !/\.(orch|tran)\.ya?ml$/.test(file);
    places.push([file, isSync ? to.sync(file, { env: environment, tab: SYNC_TABS[kind] }) : to.design(file)]);
  }
  if (schedule) places.splice(kind === "staleness" ? 0 : places.length, 0, ["Runs of the schedule", to.runs({ schedule })]);
  if (agent) places.push([`Agent ${agent}`, "/settings/agents"]);
  return places;
}

const URGENT = ["failure", "staleness", "broken-file", "lost-agent", "lost-queue"];

function AlertRow({ alert }: { alert: Alert }) {
  const { kind, subject, message, environment, started, cleared, resolution } = alert;
  const places = placesOf(alert);
  const title = alert.file && subject.startsWith(alert.file) ? subject : sentence(subject);
  return (
    <article className="alert" aria-label={`${titleOfKind(kind)}: ${subject}`}>
      <div>
        <Badge tone={cleared ? "plain" : URGENT.includes(kind) ? "bad" : "warn"}>{titleOfKind(kind)}</Badge>
      </div>
      <div className="stack tight">
        <h3 className="prose">{places[0] ? <Link href={places[0][1]}>{title}</Link> : title}</h3>
        <p className="prose alert-message">{message}</p>
        {resolution && <p className="prose alert-resolution">Cleared: {resolution}</p>}
        <p className="row wrap small alert-places">
          {environment && <span className="muted">{environment}</span>}
          {places.map(([title, href]) => (
            <Link key={href} href={href} className="prose">
              {title}
            </Link>
          ))}
        </p>
      </div>
      <div className="muted small nowrap alert-times">
        <div>
          {cleared ? "Cleared" : "Started"} <Ago time={cleared ?? started} />
        </div>
        {cleared && <div>after {duration((Date.parse(cleared) - Date.parse(started)) / 1000)}</div>}
      </div>
    </article>
  );
}
