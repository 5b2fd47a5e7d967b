import { CircleOff, CircleStop, GitCommitHorizontal, Pause, Play } from "lucide-react";
import { Link } from "wouter";
import { to } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Badge, RunStatus } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Ago } from "../../ui/Time";
import { useAction } from "../../ui/toast";
import { type Schedule, setPaused } from "./schedules";
import { dayAndTime } from "./when";

/** When a schedule runs next, or why it does not. */
export function NextRun({ schedule: { standing, when } }: { schedule: Schedule }) {
  if (!standing) {
    return (
      <Badge icon={GitCommitHorizontal} title="Its environment is pinned to a commit that does not have it">
        Not released
      </Badge>
    );
  }
  if (!standing.enabled) return <Badge icon={CircleOff}>Disabled</Badge>;
  if (standing.paused) {
    return (
      <Badge tone="warn" icon={when.follow ? CircleStop : Pause}>
        {when.follow ? "Stopped" : "Paused"}
      </Badge>
    );
  }
  if (!standing.next) return <span className="muted">{when.follow ? "–" : "Never"}</span>;
  return <time dateTime={standing.next}>{dayAndTime(standing.next)}</time>;
}

export function LastRun({ schedule: { standing } }: { schedule: Schedule }) {
  const run = standing?.last;
  if (!run) return <span className="muted">None yet</span>;
  return (
    <Link href={to.run(run.id)} className="row muted" title={run.message || undefined}>
      <RunStatus status={run.status} />
      <Ago time={run.finished ?? run.started} />
    </Link>
  );
}

/** Pauses a schedule or lets it go on. For a sync that runs continuously, that is to stop and start it. */
export function PauseButton({ schedule: { name, standing, when } }: { schedule: Schedule }) {
  const { may } = useSession();
  const toggle = useAction((paused: boolean) => setPaused(name, paused));
  if (!may("runner") || !standing?.enabled) return null;
  const [hold, release] = when.follow ? ["Stop", "Start"] : ["Pause", "Resume"];
  const verb = standing.paused ? release : hold;
  return (
    <Button
      small
      icon={standing.paused ? Play : when.follow ? CircleStop : Pause}
      aria-label={`${verb} ${name}`}
      onClick={() => toggle.mutate(!standing.paused)}
    >
      {verb}
    </Button>
  );
}
