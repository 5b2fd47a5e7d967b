import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Ellipsis, FileCode, ListChecks, Pause, Play, RotateCcw } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { queryClient } from "../../../api/cache";
import { api, call } from "../../../api/client";
import { isGoingOn, launch, type Run } from "../../../api/liveRun";
import { to } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { Button, IconButton } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Menu } from "../../../ui/Menu";
import { useAction } from "../../../ui/toast";
import { ScheduleDialog } from "../../schedules/ScheduleDialog";
import { setPaused } from "../../schedules/schedules";
import { Prerequisites } from "../Prerequisites";
import { at, SYNC, type Sync } from "../queries";
import type { Schedule } from "../state";
import { type Resync, ResyncDialog } from "./resync";

interface Props {
  sync: Sync;
  schedules: Schedule[];
  runs: Run[];
  started: boolean;
  resync: Resync;
}

export function SyncActions({ sync, schedules, runs, started, resync }: Props) {
  const { environment, may } = useSession();
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<"schedule" | "check" | "resync">();
  const close = () => setDialog(undefined);
  const refresh = () => queryClient.invalidateQueries({ queryKey: [SYNC, "runs"] });
  const enabled = schedules.filter((schedule) => schedule.enabled);
  const isPaused = enabled.every(({ paused }) => paused);
  const pause = useAction((paused: boolean) => Promise.all(enabled.map(({ name }) => setPaused(name, paused))).then(refresh));
  const run = useAction(() => launch({ sync: sync.path, environment }).then(refresh));
  if (!may("runner")) return null;
  const isFollowed = enabled.some(({ when, paused }) => when === "follow" && !paused);
  return (
    <>
      {may("editor") && (
        <Button icon={CalendarClock} onClick={() => setDialog("schedule")}>
          Schedule
        </Button>
      )}
      {enabled.length > 0 && (
        <Button icon={isPaused ? Play : Pause} busy={pause.isPending} onClick={() => pause.mutate(!isPaused)}>
          {isPaused ? "Resume" : "Pause"}
        </Button>
      )}
      <Button
        kind={isFollowed ? undefined : "primary"}
        icon={Play}
        busy={run.isPending}
        disabled={runs.some((one) => one.kind === "sync" && isGoingOn(one))}
        onClick={() => run.mutate()}
      >
        Run now
      </Button>
      <Menu
        trigger={<IconButton icon={Ellipsis} label="More" />}
        actions={[
          may("editor") && { label: "Open its file", icon: FileCode, run: () => navigate(to.design(sync.path)) },
          { label: "Check the prerequisites", icon: ListChecks, run: () => setDialog("check") },
          "-",
          {
            label: "Resync all tables",
            icon: RotateCcw,
            danger: true,
            disabled: !started || resync.isPending,
            run: () => setDialog("resync"),
          },
        ]}
      />
      {dialog === "schedule" && <ScheduleDialog file={sync.path} onClose={close} />}
      {dialog === "check" && <CheckDialog sync={sync} onClose={close} />}
      {dialog === "resync" && <ResyncDialog order={{}} resync={resync} onClose={close} />}
    </>
  );
}

function CheckDialog({ sync, onClose }: { sync: Sync; onClose: () => void }) {
  const { environment } = useSession();
  const check = useQuery({
    queryKey: ["check of a sync", environment, sync.path],
    queryFn: () => call(api.GET("/api/v1/syncs/{sync}/check", { params: at(sync.path, environment) })),
    gcTime: 0,
  });
  return (
    <Dialog title="Prerequisites" size="medium" onClose={onClose}>
      <Prerequisites check={check} />
    </Dialog>
  );
}
