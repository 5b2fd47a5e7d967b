import { Ban, RefreshCw, RotateCw, StepForward, Workflow } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { cancelRun, isGoingOn, launch, type Run, resumeRun } from "../../api/liveRun";
import { useSchedules } from "../../api/queries";
import { to } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Button, LinkButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { stemOf } from "../../ui/format";
import { useAction } from "../../ui/toast";
import { runSchedule } from "../schedules/schedules";

export function RunActions({ run, resumable }: { run: Run; resumable: boolean }) {
  const { may } = useSession();
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState<"cancel" | "again">();
  const close = () => setAsking(undefined);
  const show = ({ id }: Run) => navigate(to.run(id));
  const resume = useAction(() => resumeRun(run.id).then(show));
  return (
    <>
      {run.kind === "job" ? (
        <LinkButton icon={Workflow} href={to.design(run.job, { run: run.id })}>
          Show on the canvas
        </LinkButton>
      ) : (
        <LinkButton icon={RefreshCw} href={to.sync(run.job, { env: run.environment })}>
          Open the sync
        </LinkButton>
      )}
      {may("runner") && isGoingOn(run) && (
        <Button kind="danger" icon={Ban} onClick={() => setAsking("cancel")}>
          Cancel run
        </Button>
      )}
      {may("runner") && !isGoingOn(run) && (
        <Button icon={RotateCw} onClick={() => setAsking("again")}>
          Run again
        </Button>
      )}
      {may("runner") && resumable && (
        <Button
          kind="primary"
          icon={StepForward}
          title="Skips the steps that have finished, and reads the files as they are now"
          busy={resume.isPending}
          onClick={() => resume.mutate()}
        >
          {run.status === "failed" ? "Resume from the failed step" : "Resume"}
        </Button>
      )}
      {asking === "cancel" && (
        <Dialog title={`Cancel run ${run.id}?`} danger submitLabel="Stop it" onClose={close} onSubmit={() => cancelRun(run.id)}>
          <p>
            {run.kind === "follow"
              ? "This sync runs continuously, so a new run starts at once. To keep it stopped, stop its schedule."
              : "What it has committed stays, and it is not retried."}
          </p>
        </Dialog>
      )}
      {asking === "again" && <AgainDialog run={run} onClose={close} onLaunched={show} />}
    </>
  );
}

/** The history does not give a run's variables, so this says which the new one gets. */
function AgainDialog({ run, onClose, onLaunched }: { run: Run; onClose: () => void; onLaunched: (run: Run) => void }) {
  const { job, environment } = run;
  const { data, isPending } = useSchedules();
  const schedule = data?.schedules.find((one) => one.name === run.schedule && one.file === job && one.environment === environment);
  const again = () =>
    schedule ? runSchedule(schedule.name) : launch(run.kind === "job" ? { job, environment } : { sync: job, environment });
  const variables = schedule
    ? `the variables of the schedule ${schedule.name}`
    : "default values for its variables, whatever this run was given";
  return (
    <Dialog
      title={`Run ${stemOf(job)} again?`}
      submitLabel="Run"
      submitDisabled={isPending}
      onClose={onClose}
      onSubmit={() => again().then(onLaunched)}
    >
      <p className="prose">
        {run.kind === "job"
          ? `It starts from its first step in ${environment}, with ${variables}.`
          : `It catches up with its source once, in ${environment}.`}
      </p>
    </Dialog>
  );
}
