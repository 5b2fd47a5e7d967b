import { GitCompareArrows } from "lucide-react";
import { useState } from "react";
import type { Api } from "../../../api/client";
import { useSession } from "../../../shell/session";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { dateTime, sentence } from "../../../ui/format";
import { Card } from "../../../ui/Page";
import { Empty } from "../../../ui/States";
import { LongTable, Name } from "../parts";
import type { Status } from "../queries";
import { type Resync, ResyncDialog } from "./resync";

interface Waiting {
  table: string;
  change: string;
  /** Not so for a table that may show another's hidden columns, which only its file can take in. */
  adoptable: boolean;
}

/** The tables with a change that the sync has left for a person to decide. */
export function waitingIn({ tables }: Status): Waiting[] {
  return tables.flatMap(({ name: table, status, message, unadopted = [] }) => {
    if (status === "ignored")
      return { table, change: unadopted.length > 0 ? sentence(message) : "New table", adoptable: unadopted.length === 0 };
    // Under the policy fail, only the table's message tells of the change.
    if (status === "stale" && message.includes("--adopt")) return { table, change: sentence(message), adoptable: true };
    if (status === "dropped" || unadopted.length === 0) return [];
    return { table, change: `New ${unadopted.length === 1 ? "column" : "columns"}: ${unadopted.join(", ")}`, adoptable: true };
  });
}

const inWords = ({ column, kind, detail }: Api<"SchemaChange">) =>
  `${column ? `Column ${kind}: ${column}` : `Table ${kind}`}${detail && ` (${detail})`}`;

export function ChangesTab({ status, resync }: { status: Status; resync: Resync }) {
  const { may } = useSession();
  const [adopting, setAdopting] = useState<string[]>();
  const waiting = waitingIn(status);
  const adoptable = waiting.filter((one) => one.adoptable).map(({ table }) => table);
  const adoptAll = may("editor") && adoptable.length > 1 && (
    <Button disabled={resync.isPending} onClick={() => setAdopting(adoptable)}>
      Adopt all
    </Button>
  );
  return (
    <>
      {waiting.length > 0 && (
        <Card flush title="Waiting for review" actions={adoptAll}>
          <LongTable
            label="Waiting for review"
            rows={waiting}
            keyOf={({ table }) => table}
            columns={[
              { title: "Table", cell: ({ table }) => <Name>{table}</Name> },
              { title: "Change", kind: "wide", cell: ({ change }) => <div className="sync-message">{change}</div> },
              may("editor") && {
                title: "Actions",
                kind: "actions",
                cell: ({ table, adoptable }) =>
                  adoptable && (
                    <Button small aria-label={`Adopt ${table}`} disabled={resync.isPending} onClick={() => setAdopting([table])}>
                      Adopt
                    </Button>
                  ),
              },
            ]}
          />
        </Card>
      )}
      <Card flush title="All changes">
        <LongTable
          label="All changes"
          rows={status.schemaChanges.toReversed()}
          keyOf={(_, index) => index}
          empty={
            <Empty icon={GitCompareArrows} title="No schema changes">
              Tables and columns that are added, dropped, renamed or retyped in the source are listed here, once a run has seen them.
            </Empty>
          }
          columns={[
            { title: "Seen", cell: ({ seenAt }) => <time dateTime={seenAt}>{dateTime(seenAt)}</time> },
            { title: "Table", cell: ({ table }) => <Name>{table}</Name> },
            { title: "Change", kind: "wide", cell: (change) => <div className="sync-message">{inWords(change)}</div> },
            {
              title: "At the time",
              cell: ({ adopted }) => <Badge tone={adopted ? "good" : "plain"}>{adopted ? "Adopted" : "Not adopted"}</Badge>,
            },
          ]}
        />
      </Card>
      {adopting && <ResyncDialog order={{ tables: adopting, adopt: true }} resync={resync} onClose={() => setAdopting(undefined)} />}
    </>
  );
}
