import { useRef, useState } from "react";
import { type Api, api, call } from "../../../api/client";
import { useAgents } from "../../../api/queries";
import { Code } from "../../../ui/Code";
import { Dialog } from "../../../ui/Dialog";
import { Field, Input } from "../../../ui/Field";
import { Notice } from "../../../ui/Notice";
import { refresh } from "./queries";
import { ShownOnce } from "./ShownOnce";

/** Asks for a name, and then shows how to start the agent. */
export function EnrolDialog({ name: suggested, onClose }: { name: string; onClose: () => void }) {
  const [name, setName] = useState(suggested);
  const answer = useRef<Api<"Enrolment">>(undefined);
  const [enrolment, setEnrolment] = useState<Api<"Enrolment">>();
  const enrol = async () => {
    answer.current = await call(api.POST("/api/v1/agents", { body: { name: name.trim() } }));
    await refresh("agents");
  };
  if (enrolment) return <Instructions {...enrolment} onClose={onClose} />;
  return (
    <Dialog
      title="Enrol an agent"
      submitLabel="Enrol"
      onClose={() => (answer.current ? setEnrolment(answer.current) : onClose())}
      onSubmit={enrol}
    >
      <Field label="Name" hint="Letters, digits, dots, _ and -. Each process needs an agent of its own.">
        <Input required maxLength={63} placeholder="dc1" value={name} onChange={setName} />
      </Field>
    </Dialog>
  );
}

function Instructions({ name, token, onClose }: Api<"Enrolment"> & { onClose: () => void }) {
  const agent = useAgents().data?.agents.find((one) => one.name === name);
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  return (
    <ShownOnce title={`Token of the agent ${name}`} label="Token" secret={token} onClose={onClose}>
      <div className="stack tight">
        <h3>Start it on its machine, in a folder of its own</h3>
        <Code label="Command">{`MILLRACE_AGENT_TOKEN=${token} \\\n  millrace agent --server ${location.origin}`}</Code>
        {(isLoopback || location.protocol !== "https:") && (
          <p className="muted small">From another machine, give an https address of this server in place of that one.</p>
        )}
      </div>
      {agent?.status === "connected" ? (
        <Notice tone="good">It has connected from {agent.host}.</Notice>
      ) : (
        <Notice>It has not connected yet.</Notice>
      )}
    </ShownOnce>
  );
}
