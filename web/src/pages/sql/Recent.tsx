import { History } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { count } from "../../ui/format";
import { Empty } from "../../ui/States";
import { recall, useStored } from "../../ui/stored";
import { Table } from "../../ui/Table";
import { Ago } from "../../ui/Time";
import type { Script } from "./execution";

const MOST_KEPT = 50;
/** Longer ones would fill the browser's storage. */
const LONGEST_KEPT = 20_000;

type Entry = Script & { time: string };

/** A user's last scripts in this browser, newest first. */
export function useRecent(user: string) {
  const key = `sql.recent.${user}`;
  const [entries, store] = useStored<Entry[]>(key, []);
  const add = (script: Script) => {
    const others = (recall<Entry[]>(key) ?? []).filter(({ sql }) => sql !== script.sql); // another tab may have added some
    if (script.sql.length <= LONGEST_KEPT) store([{ ...script, time: new Date().toISOString() }, ...others].slice(0, MOST_KEPT));
  };
  return { entries, add, clear: () => store([]) };
}

export function Recent({ recent: { entries, clear }, onUse }: { recent: ReturnType<typeof useRecent>; onUse: (sql: string) => void }) {
  const [isClearing, setClearing] = useState(false);
  if (entries.length === 0) {
    return (
      <Empty icon={History} title="No recent queries">
        What you run is listed here, in this browser only.
      </Empty>
    );
  }
  return (
    <>
      <Table
        label="Recent queries"
        rows={entries}
        keyOf={({ sql }) => sql}
        columns={[
          { title: "Query", kind: "wide", cell: ({ sql }) => <code title={sql.slice(0, 2000)}>{sql.slice(0, 400)}</code> },
          { title: "Environment", cell: ({ environment }) => environment },
          { title: "Last run", cell: ({ time }) => <Ago time={time} /> },
          {
            title: "Actions",
            kind: "actions",
            cell: ({ sql }) => (
              <Button small onClick={() => onUse(sql)}>
                Add to the editor
              </Button>
            ),
          },
        ]}
      />
      <footer className="row">
        <span className="grow muted">Kept in this browser only</span>
        <Button small onClick={() => setClearing(true)}>
          Clear
        </Button>
      </footer>
      {isClearing && (
        <Dialog title="Clear the recent queries?" danger submitLabel="Clear" onSubmit={clear} onClose={() => setClearing(false)}>
          <p>This browser forgets {count(entries.length, "query", "queries")}. The audit log keeps its record.</p>
        </Dialog>
      )}
    </>
  );
}
