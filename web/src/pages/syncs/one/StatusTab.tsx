import type { UseQueryResult } from "@tanstack/react-query";
import type { Api } from "../../../api/client";
import { isGoingOn, type Run } from "../../../api/liveRun";
import { useParameter } from "../../../shell/addresses";
import { bytes, number } from "../../../ui/format";
import { Card, Facts } from "../../../ui/Page";
import { Loaded } from "../../../ui/States";
import { Ago } from "../../../ui/Time";
import { type Status, type Sync, useSamples } from "../queries";
import { lagInWords, type Schedule, timesOf } from "../state";
import { Charts } from "./Charts";
import { RunsCard } from "./RunsCard";
import type { Resync } from "./resync";
import { TablesCard, totalOf } from "./TablesCard";

interface Props {
  sync: Sync;
  schedules: Schedule[];
  status: UseQueryResult<Status>;
  runs: UseQueryResult<Run[]>;
  resync: Resync;
}

/** An idle sync commits nothing, so the first write after a quiet night would look a night old. A sample knows better. */
function bounded(lag: Api<"Lag">, sample: Api<"SyncSample"> | undefined): Api<"Lag"> {
  if (!sample?.lag) return lag;
  return { ...lag, seconds: Math.min(lag.seconds, sample.lag.seconds + Math.max(0, Date.now() - Date.parse(sample.at)) / 1000) };
}

export function StatusTab({ sync, schedules, status, runs, resync }: Props) {
  const sample = useSamples()(sync.path);
  const [counted, setCounted] = useParameter("run");
  const next = schedules.flatMap((schedule) => schedule.next ?? []).sort((a, b) => Date.parse(a) - Date.parse(b))[0];
  return (
    <>
      <Card>
        <Loaded query={status}>
          {({ lag, committedAt, started, tables }) => {
            const wanted = tables.filter((table) => table.status !== "dropped" && table.status !== "ignored");
            const live = wanted.filter((table) => table.status === "live");
            return (
              <Facts
                facts={{
                  Lag: lag && lagInWords(bounded(lag, sample)),
                  "Log to read": !!lag?.bytes && bytes(lag.bytes),
                  "Retained log": !!lag?.retainedBytes && bytes(lag.retainedBytes),
                  "Last commit": committedAt ? <Ago time={committedAt} /> : "None yet",
                  "Tables live": started && `${number(live.length)} of ${number(wanted.length)}`,
                  "Rows committed": started && number(totalOf(tables, "committed")),
                  Schedule: timesOf(schedules) || "None",
                  "Next run": next && <Ago time={next} />,
                  Agent: sync.agent,
                  "As of": lag && !runs.data?.some(isGoingOn) && status.dataUpdatedAt > 0 && (
                    <Ago time={new Date(status.dataUpdatedAt).toISOString()} />
                  ),
                }}
              />
            );
          }}
        </Loaded>
      </Card>
      {schedules.length > 0 && status.data?.started !== false && (
        <Charts file={sync.path} hasLog={sync.mode === "cdc" || !!status.data?.lag} />
      )}
      {status.data?.started && <TablesCard status={status.data} runs={runs.data ?? []} run={counted} onRun={setCounted} resync={resync} />}
      <RunsCard file={sync.path} runs={runs} />
    </>
  );
}
