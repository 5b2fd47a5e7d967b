import { CalendarClock, Plus } from "lucide-react";
import { useState } from "react";
import { useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { EVERY_ENVIRONMENT } from "../runs/filter";
import { EnvironmentFilter } from "../runs/RunFilters";
import { ScheduleDialog } from "./ScheduleDialog";
import { ScheduleTable } from "./ScheduleTable";
import { useAllSchedules } from "./schedules";

export function SchedulesPage() {
  const { may, environment: chosen } = useSession();
  const all = useAllSchedules();
  const [wanted, setWanted] = useParameter("environment");
  const [editing, setEditing] = useParameter("edit");
  const [adding, setAdding] = useState(false);
  const environment = wanted === EVERY_ENVIRONMENT ? undefined : wanted || chosen;
  return (
    <Page
      title="Schedules"
      about={`Next runs are in your time zone, ${new Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
      actions={
        <>
          <EnvironmentFilter shown={environment} />
          {may("editor") && (
            <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
              New schedule
            </Button>
          )}
        </>
      }
    >
      <Loaded query={all}>
        {(schedules) => {
          const shown = schedules.filter((schedule) => !environment || schedule.environment === environment);
          const others = schedules.length - shown.length;
          const empty = (
            <Empty icon={CalendarClock} title={others > 0 ? `No schedules in ${environment}` : "No schedules yet"}>
              A schedule runs a job or a sync at set times, or keeps a sync going.
            </Empty>
          );
          return (
            <>
              <Card flush>
                <ScheduleTable label="Schedules" schedules={shown} showEnvironment={!environment} showAgent empty={empty} />
              </Card>
              {others > 0 && (
                <div>
                  <Button kind="quiet" small onClick={() => setWanted(EVERY_ENVIRONMENT)}>
                    Show {count(others, "schedule")} of other environments
                  </Button>
                </div>
              )}
            </>
          );
        }}
      </Loaded>
      {adding && <ScheduleDialog onClose={() => setAdding(false)} />}
      {editing && <ScheduleDialog key={editing} name={editing} onClose={() => setEditing("")} />}
    </Page>
  );
}
