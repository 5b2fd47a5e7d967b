import { useInfiniteQuery } from "@tanstack/react-query";
import { CircleCheck, ServerOff } from "lucide-react";
import { api, call } from "../../../api/client";
import { useParameter } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { Button } from "../../../ui/Button";
import { Select } from "../../../ui/Field";
import { dateTime, sentence } from "../../../ui/format";
import { Card } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Table } from "../../../ui/Table";
import { Name } from "../parts";
import { type Status, SYNC, type Sync } from "../queries";

const LONGEST_SHOWN = 2000;

export function RejectsTab({ sync, status }: { sync: Sync; status?: Status }) {
  const { environment } = useSession();
  const [table, setTable] = useParameter("rejectsOf");
  const query = useInfiniteQuery({
    queryKey: [SYNC, "rejects", environment, sync.path, table],
    queryFn: ({ pageParam: after }) =>
      call(api.GET("/api/v1/syncs/{sync}/rejects", { params: { path: { sync: sync.path }, query: { environment, table, after } } })),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next,
    enabled: !sync.agent && status?.started !== false,
  });
  if (sync.agent) {
    return (
      <Card>
        <Empty icon={ServerOff} title="The rejects stay with the agent">
          No row of a sync at {sync.agent} reaches this server. Query _millrace.rejects in its warehouse.
        </Empty>
      </Card>
    );
  }
  const tables = status?.tables.filter(({ rejected }) => rejected > 0).map(({ name }) => name) ?? [];
  const filter = (tables.length > 1 || table) && (
    <Select aria-label="Table" options={[["", "All tables"], ...tables]} value={table} onChange={setTable} />
  );
  const none = (
    <Empty icon={CircleCheck} title="No rejects">
      A value that the target cannot hold, such as NaN in a decimal, is stored as NULL and listed here.
    </Empty>
  );
  if (status && !status.started) return <Card>{none}</Card>;
  return (
    <Card flush title="Values that the target could not hold, oldest first" actions={filter}>
      <Loaded query={query}>
        {({ pages }) => (
          <Table
            label="Rejects"
            rows={pages.flatMap(({ rejects }) => rejects)}
            keyOf={(_, index) => index}
            empty={none}
            columns={[
              { title: "Time", cell: ({ at }) => <time dateTime={at}>{dateTime(at)}</time> },
              { title: "Table", cell: (reject) => <Name>{reject.table}</Name> },
              { title: "Key", cell: ({ key }) => <Name>{key}</Name> },
              { title: "Column", cell: ({ column }) => <Name>{column}</Name> },
              {
                title: "Value",
                cell: ({ original }) => (
                  <code>
                    <Name>{original.slice(0, LONGEST_SHOWN)}</Name>
                  </code>
                ),
              },
              { title: "Reason", kind: "wide", cell: ({ reason }) => <div className="sync-message">{sentence(reason)}</div> },
            ]}
          />
        )}
      </Loaded>
      {query.hasNextPage && (
        <div className="row sync-more">
          <Button small kind="quiet" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Show more
          </Button>
        </div>
      )}
    </Card>
  );
}
