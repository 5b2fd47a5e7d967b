import { CalendarClock, Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { isRunnable, useFiles, useSettings } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { stemOf } from "../../ui/format";
import { Card } from "../../ui/Page";
import { Empty, Failure, Loaded, Loading } from "../../ui/States";
import { Table } from "../../ui/Table";
import { ScheduleForm } from "./ScheduleForm";
import { NextRun, PauseButton } from "./ScheduleState";
import { keysOf, useAllSchedules } from "./schedules";
import { inWords } from "./when";

interface Props {
  file?: string;
  name?: string;
  onClose: () => void;
}

/** Makes a schedule for a file, or changes the one of that name. A file that has schedules shows those first. */
export function ScheduleDialog(props: Props) {
  return props.file !== undefined && props.name === undefined ? <OfFile {...props} file={props.file} /> : <Editor {...props} />;
}

function OfFile({ file, onClose }: Props & { file: string }) {
  const { may } = useSession();
  const all = useAllSchedules();
  const own = all.data?.filter((schedule) => schedule.file === file);
  const [editing, setEditing] = useState<{ name?: string }>();
  if (!editing && own?.length === 0 && may("editor")) setEditing({});
  if (editing) return <Editor file={file} name={editing.name} onClose={onClose} />;
  if (!own && !all.error) return null; // it is not known yet which dialog to show
  const add = may("editor") && (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Add another
    </Button>
  );
  return (
    <Dialog title={`Schedules of ${stemOf(file)}`} size="medium" onClose={onClose} extra={add}>
      <Loaded query={{ ...all, data: own }}>
        {(schedules) => (
          <Card flush>
            <Table
              label="Schedules"
              rows={schedules}
              keyOf={({ name }) => name}
              empty={<Empty icon={CalendarClock} title="It has no schedule" />}
              columns={[
                {
                  title: "Schedule",
                  kind: "wide",
                  cell: ({ name, when }) => (
                    <>
                      <div className="truncate">{name}</div>
                      <div className="truncate muted small">{inWords(when)}</div>
                    </>
                  ),
                },
                { title: "Environment", cell: ({ environment }) => environment },
                { title: "Next run", cell: (schedule) => <NextRun schedule={schedule} /> },
                {
                  title: "Actions",
                  kind: "actions",
                  cell: (schedule) => (
                    <>
                      <PauseButton schedule={schedule} />
                      {schedule.keys && (
                        <IconButton small icon={Pencil} label={`Edit ${schedule.name}`} onClick={() => setEditing(schedule)} />
                      )}
                    </>
                  ),
                },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </Dialog>
  );
}

/** Reads what the form needs. */
function Editor({ file, name, onClose }: Props) {
  const { may } = useSession();
  const settings = useSettings(may("editor"));
  const tree = useFiles();
  // The form stays if its schedule is deleted meanwhile, and says so.
  const [found, setFound] = useState(name === undefined);
  if (!found && name !== undefined && settings.data && keysOf(settings.data, name)) setFound(true);
  if (found && settings.data && tree.data) {
    const files = tree.data.files.filter(isRunnable);
    return <ScheduleForm settings={settings.data} files={files} name={name} file={file} onClose={onClose} />;
  }
  const error = settings.error ?? tree.error;
  return (
    <Dialog title="Schedule" size="medium" onClose={onClose}>
      {!may("editor") ? (
        <Empty title="Changing a schedule needs the role editor" />
      ) : error ? (
        <Failure error={error} retry={() => Promise.all([settings.refetch(), tree.refetch()])} />
      ) : settings.isFetching || tree.isFetching ? (
        <Loading />
      ) : (
        <Empty title="There is no such schedule">millrace.yaml has none named {name}.</Empty>
      )}
    </Dialog>
  );
}
