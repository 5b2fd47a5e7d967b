import type { UseQueryResult } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "../../../api/liveRun";
import { to } from "../../../shell/addresses";
import { RunStatus } from "../../../ui/Badge";
import { LinkButton } from "../../../ui/Button";
import { number, sentence } from "../../../ui/format";
import { Card } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { Ago } from "../../../ui/Time";
import { Elapsed } from "../../runs/Elapsed";
import { useReport } from "../queries";
import { totalOf } from "./TablesCard";

function Counted({ run, of }: { run: Run; of: Parameters<typeof totalOf>[1] }) {
  const report = useReport(run);
  return report ? number(totalOf(report.tables, of)) : <span className="muted">–</span>;
}

export function RunsCard({ file, runs }: { file: string; runs: UseQueryResult<Run[]> }) {
  const all = !!runs.data?.length && (
    <LinkButton small kind="quiet" href={to.runs({ job: file })}>
      All runs
    </LinkButton>
  );
  return (
    <Card flush title="Latest runs" actions={all}>
      <Loaded query={runs}>
        {(rows) => (
          <Table
            label="Latest runs"
            rows={rows}
            keyOf={({ id }) => id}
            hrefOf={({ id }) => to.run(id)}
            empty={<Empty icon={History} title="It has not run here yet" />}
            columns={[
              { title: "Run", cell: ({ id }) => <Link href={to.run(id)}>{id}</Link> },
              { title: "Status", cell: ({ status }) => <RunStatus status={status} /> },
              { title: "Message", kind: "wide", cell: ({ message }) => <span title={message}>{sentence(message)}</span> },
              { title: "Started", cell: ({ started }) => <Ago time={started} /> },
              { title: "Took", kind: "number", cell: (run) => <Elapsed of={run} /> },
              { title: "Emitted", kind: "number", cell: (run) => <Counted run={run} of="emitted" /> },
              { title: "Committed", kind: "number", cell: (run) => <Counted run={run} of="committed" /> },
              { title: "Rejected", kind: "number", cell: (run) => <Counted run={run} of="rejected" /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
