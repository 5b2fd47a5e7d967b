import { useAgents } from "../../../../api/queries";
import { type Option, Select } from "../../../../ui/Field";

/** The agents that can be asked to connect somewhere now. */
export const useConnectedAgents = (): string[] =>
  useAgents().data?.agents.flatMap(({ name, status }) => (status === "connected" ? [name] : [])) ?? [];

interface Props {
  agents: string[];
  /** Blank for the server. */
  value: string;
  onChange: (agent: string) => void;
  "aria-label"?: string;
}

export function AgentSelect({ agents, ...select }: Props) {
  return <Select options={[["", "This server"], ...agents.map((name): Option => [name, `Agent ${name}`])]} {...select} />;
}
