import "./ScheduleTable.css";
import { History, Pencil, Play, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { to, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Dialog } from "../../ui/Dialog";
import { Menu } from "../../ui/Menu";
import { Table } from "../../ui/Table";
import { useAction } from "../../ui/toast";
import { LastRun, NextRun, PauseButton } from "./ScheduleState";
import { deleteSchedule, runSchedule, type Schedule } from "./schedules";
import { dayAndTime, inWords } from "./when";

interface Props {
  label: string;
  schedules: Schedule[];
  showEnvironment: boolean;
  showAgent?: boolean;
  empty: ReactNode;
}

/** Schedules with all that can be done to them. To edit one it sets the parameter `edit`, for which the page shows the dialog. */
export function ScheduleTable({ label, schedules, showEnvironment, showAgent, empty }: Props) {
  const { may } = useSession();
  const [, navigate] = useLocation();
  const [, edit] = useParameter("edit");
  const [deleting, setDeleting] = useState<Schedule>();
  const runNow = useAction((name: string) => runSchedule(name).then(({ id }) => navigate(to.run(id))));
  const actions = (schedule: Schedule) => {
    const { name, standing, keys, when } = schedule;
    return (
      <>
        <PauseButton schedule={schedule} />
        <Menu
          label={`More for ${name}`}
          actions={[
            may("runner") && standing && { label: when.follow ? "Catch up now" : "Run now", icon: Play, run: () => runNow.mutate(name) },
            { label: "List its runs", icon: History, run: () => navigate(to.runs({ schedule: name })) },
            "-",
            keys && { label: "Edit", icon: Pencil, run: () => edit(name) },
            keys && { label: "Delete", icon: Trash2, danger: true, run: () => setDeleting(schedule) },
          ]}
        />
      </>
    );
  };
  return (
    <>
      <Table
        label={label}
        rows={schedules}
        keyOf={({ name }) => name}
        empty={empty}
        columns={[
          {
            title: "Schedule",
            kind: "wide",
            cell: ({ name, file, isSync, environment, agent }) => (
              <>
                <div className="truncate schedule-name" title={name}>
                  {name}
                </div>
                <div className="truncate small muted" title={file}>
                  <Link href={isSync ? to.sync(file, { env: environment }) : to.design(file)}>{file}</Link>
                  {showAgent && agent && ` on the agent ${agent}`}
                </div>
              </>
            ),
          },
          showEnvironment && { title: "Environment", cell: ({ environment }) => environment },
          {
            title: "When",
            cell: ({ when }) => <div className="prose schedule-when">{inWords(when)}</div>,
          },
          { title: "Next run", cell: (schedule) => <Upcoming schedule={schedule} /> },
          { title: "Last run", cell: (schedule) => <LastRun schedule={schedule} /> },
          { title: "Actions", kind: "actions", cell: actions },
        ]}
      />
      {deleting && (
        <Dialog
          title="Delete this schedule?"
          danger
          submitLabel="Delete"
          onClose={() => setDeleting(undefined)}
          onSubmit={() => deleteSchedule(deleting)}
        >
          <p className="prose">
            <strong>{deleting.name}</strong> is taken out of millrace.yaml, and its queued runs are cancelled. {deleting.file} and its
            history stay.
          </p>
          {deleting.when.follow && <p>The sync stops. A source with a log keeps it until the sync runs again or is dropped.</p>}
        </Dialog>
      )}
    </>
  );
}

function Upcoming({ schedule }: { schedule: Schedule }) {
  const [, ...later] = schedule.standing?.upcoming.map((time) => dayAndTime(time)) ?? [];
  return (
    <>
      <NextRun schedule={schedule} />
      {later.length > 0 && (
        <div className="muted small" title={later.join("\n")}>
          then {later[0]}
        </div>
      )}
    </>
  );
}
