import "./access.css";
import { Ban, KeyRound, Plus, Server } from "lucide-react";
import { useState } from "react";
import { type Api, api, call } from "../../../api/client";
import { useAgents } from "../../../api/queries";
import { useParameter } from "../../../shell/addresses";
import { useSession } from "../../../shell/session";
import { Badge } from "../../../ui/Badge";
import { Button } from "../../../ui/Button";
import { Dialog } from "../../../ui/Dialog";
import { Card, Facts, Page } from "../../../ui/Page";
import { Empty, Loaded } from "../../../ui/States";
import { Ago } from "../../../ui/Time";
import { ScheduleDialog } from "../../schedules/ScheduleDialog";
import { ScheduleTable } from "../../schedules/ScheduleTable";
import { type Schedule, useAllSchedules } from "../../schedules/schedules";
import { AssignDialog } from "./AssignDialog";
import { EnrolDialog } from "./EnrolDialog";
import { refresh } from "./queries";

const STATES = {
  new: ["info", "Never connected"],
  connected: ["good", "Connected"],
  away: ["bad", "Away"],
  revoked: ["plain", "Revoked"],
  unknown: ["bad", "Not enrolled"],
} as const;

export function AgentsPage() {
  const { may } = useSession();
  const agents = useAgents();
  const schedules = useAllSchedules();
  const [enrolling, setEnrolling] = useState<string>();
  const [editing, setEditing] = useParameter("edit");
  const both = { ...(agents.data && !agents.error ? schedules : agents), data: agents.data && schedules.data };
  return (
    <Page
      title="Agents"
      about="An agent runs syncs inside your data's network. It connects to this server, and opens no port."
      actions={
        may("admin") && (
          <Button kind="primary" icon={Plus} onClick={() => setEnrolling("")}>
            Enrol an agent
          </Button>
        )
      }
    >
      <Loaded query={both}>
        {(all) => {
          const enrolled = new Map(agents.data?.agents.map((agent) => [agent.name, agent]));
          // A schedule may name one that does not exist, and then waits for it.
          const names = [...new Set([...enrolled.keys(), ...all.flatMap(({ agent }) => agent ?? [])])];
          const isRevoked = (name: string) => Number(enrolled.get(name)?.status === "revoked");
          if (names.length === 0) {
            return (
              <Card flush>
                <Empty icon={Server} title="No agents yet">
                  You need one only for a source that this server cannot reach.
                </Empty>
              </Card>
            );
          }
          return names
            .sort((a, b) => isRevoked(a) - isRevoked(b))
            .map((name) => (
              <AgentCard
                key={name}
                name={name}
                agent={enrolled.get(name)}
                schedules={all.filter(({ agent }) => agent === name)}
                onEnrol={() => setEnrolling(name)}
              />
            ));
        }}
      </Loaded>
      {enrolling !== undefined && <EnrolDialog name={enrolling} onClose={() => setEnrolling(undefined)} />}
      {editing && <ScheduleDialog key={editing} name={editing} onClose={() => setEditing("")} />}
    </Page>
  );
}

function AgentCard({
  name,
  agent,
  schedules,
  onEnrol,
}: {
  name: string;
  agent?: Api<"Agent">;
  schedules: Schedule[];
  onEnrol: () => void;
}) {
  const { may, project } = useSession();
  const [asking, setAsking] = useState<"assign" | "revoke">();
  const close = () => setAsking(undefined);
  const isValid = !!agent && agent.status !== "revoked";
  const [tone, state] = STATES[agent?.status ?? "unknown"];
  const revoke = async () => {
    await call(api.DELETE("/api/v1/agents/{name}", { params: { path: { name } } }));
    await refresh("agents");
  };
  const actions = (
    <>
      {may("editor") && isValid && (
        <Button small icon={Plus} onClick={() => setAsking("assign")}>
          Assign a sync
        </Button>
      )}
      {may("admin") && isValid && (
        <Button small icon={Ban} onClick={() => setAsking("revoke")}>
          Revoke
        </Button>
      )}
      {may("admin") && !isValid && (
        <Button small icon={KeyRound} onClick={onEnrol}>
          {agent ? "Enrol again" : "Enrol"}
        </Button>
      )}
    </>
  );
  return (
    <Card title={name} actions={actions} flush>
      <div className="agent-facts">
        <Facts
          facts={{
            State: <Badge tone={tone}>{state}</Badge>,
            Host: agent?.host,
            Version: agent?.version,
            "Last seen": agent?.lastSeen && <Ago time={agent.lastSeen} />,
            Enrolled: agent && <Ago time={agent.created} />,
          }}
        />
      </div>
      <ScheduleTable
        label={`Syncs of ${name}`}
        schedules={schedules}
        showEnvironment={project.environments.length > 1}
        empty={<p className="agent-idle muted">It has no syncs.</p>}
      />
      {asking === "assign" && <AssignDialog agent={name} onClose={close} />}
      {asking === "revoke" && (
        <Dialog title={`Revoke ${name}?`} danger submitLabel="Revoke" onClose={close} onSubmit={revoke}>
          <p>Its token stops working. The agent stops its syncs and exits as soon as it reaches this server.</p>
          {schedules.length > 0 && <p>Its schedules stay, and wait until you move them or enrol an agent of this name again.</p>}
        </Dialog>
      )}
    </Card>
  );
}
