import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { useFiles, useSettings } from "../../../api/queries";
import { to } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { LinkButton } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Field, Select } from "../../../ui/Field";
import { ErrorNotice, Notice } from "../../../ui/Notice";
import { Empty } from "../../../ui/States";
import { fileOf, freeName, saveSchedule } from "../../schedules/schedules";
import { WhenFields } from "../../schedules/WhenFields";
import { inWords, type When } from "../../schedules/when";

/** Gives a sync to an agent: by moving its schedule there, or by making it one. */
export function AssignDialog({ agent, onClose }: { agent: string; onClose: () => void }) {
  const { project, environment: chosen } = useSession();
  const { data: settings, error } = useSettings();
  const syncs = useFiles().data?.files.flatMap(({ kind, path }) => (kind === "sync" ? path : []));
  const environments = project.environments.map(({ name }) => name);
  const [file, setFile] = useState("");
  const [environment, setEnvironment] = useState(chosen);
  const [when, setWhen] = useState<When>({ follow: true });
  const [first, ...others] = Object.entries(settings?.schedules ?? {}).filter(
    ([, keys]) => fileOf(keys) === file && (keys.environment ?? environments[0]) === environment,
  );
  const assign = async () => {
    if (first) return saveSchedule(first[0], { ...first[1], agent }, first[1]);
    const keys = { sync: file, ...when, environment: environments.length > 1 ? environment : undefined, agent };
    return settings && saveSchedule(freeName(settings, file), keys);
  };
  const title = `Assign a sync to ${agent}`;
  if (syncs?.length === 0) {
    return (
      <Dialog title={title} onClose={onClose}>
        <Empty icon={RefreshCw} title="The project has no syncs" action={<LinkButton href={to.newSync()}>New sync</LinkButton>} />
      </Dialog>
    );
  }
  const isAssigned = first?.[1].agent === agent;
  return (
    <Dialog
      title={title}
      size="medium"
      submitLabel="Assign"
      submitDisabled={!settings || isAssigned || others.length > 0}
      onClose={onClose}
      onSubmit={assign}
    >
      <ErrorNotice error={error} />
      <div className="when-fields">
        <div className="schedule-wide">
          <Field label="Sync">
            <Select required options={syncs ?? []} value={file} onChange={setFile} />
          </Field>
        </div>
        <Field label="Environment">
          <Select options={environments} value={environment} onChange={setEnvironment} />
        </Field>
      </div>
      {!first ? (
        <WhenFields canFollow value={when} onChange={setWhen} />
      ) : isAssigned ? (
        <Notice>This agent has it already.</Notice>
      ) : others.length > 0 ? (
        <Notice tone="warn">It has several schedules, which must move together. Give each the key agent: {agent} in millrace.yaml.</Notice>
      ) : (
        <Notice>
          Its schedule {first[0]} ({inWords(first[1])}) moves here from {first[1].agent ? `the agent ${first[1].agent}` : "this server"}.
        </Notice>
      )}
      <p className="muted small">The agent uses its own secrets. A DuckDB warehouse is then a file on the agent's machine.</p>
    </Dialog>
  );
}
