import { CornerDownRight } from "lucide-react";
import { Badge } from "../../ui/Badge";
import { sentence } from "../../ui/format";
import { StepLink } from "./StepLink";
import { type Column, follow, type Graph, type Hop } from "./trace";

const DEEPEST_INDENT = 4;

function Hops({ title, hops, onChoose }: { title: string; hops: Hop[]; onChoose: (id: string) => void }) {
  if (hops.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul>
        {hops.map(({ edge, far, depth }) => (
          <li key={JSON.stringify(edge)} className="lineage-hop" style={{ paddingLeft: 12 * Math.min(depth, DEEPEST_INDENT) }}>
            <CornerDownRight />
            <button type="button" onClick={() => onChoose(far)}>
              {far}
            </button>
            <div className="row">
              <StepLink step={edge} />
              {edge.note && <Badge>{sentence(edge.note)}</Badge>}
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Each hop to and from a column, with the step that makes it. */
export function ColumnPath({ graph, column, onChoose }: { graph: Graph; column: Column; onChoose: (id: string) => void }) {
  return (
    <>
      {column.generated && (
        <section aria-label="Made from no column">
          <h3>Made from no column</h3>
          {column.generated.map((step) => (
            <StepLink key={JSON.stringify(step)} step={step} />
          ))}
        </section>
      )}
      <Hops title="Comes from" hops={follow(graph, [column.id], "upstream")} onChoose={onChoose} />
      <Hops title="Goes to" hops={follow(graph, [column.id], "downstream")} onChoose={onChoose} />
    </>
  );
}
