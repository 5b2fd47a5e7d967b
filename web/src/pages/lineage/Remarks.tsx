import { Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { Api } from "../../api/client";
import { number, sentence } from "../../ui/format";
import { StepLink } from "./StepLink";
import type { Graph } from "./trace";

function List({ title, icon: Icon, remarks }: { title: string; icon: LucideIcon; remarks: Api<"Remark">[] }) {
  if (remarks.length === 0) return null;
  return (
    <section aria-label={title} className="lineage-remarks">
      <h3 className="row">
        <Icon className={Icon === TriangleAlert ? "lineage-gap" : undefined} />
        {title} ({number(remarks.length)})
      </h3>
      <ul>
        {remarks.map((remark) => (
          <li key={JSON.stringify(remark)}>
            <StepLink step={remark} />
            {(remark.node ?? remark.table) && <p className="prose">{remark.node ?? remark.table}</p>}
            <p className="muted prose">{sentence(remark.reason)}</p>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** What the graph lacks, and what it holds only for the defaults of variables. */
export function Remarks({ graph }: { graph: Graph }) {
  return (
    <>
      <List title="Not traced" icon={TriangleAlert} remarks={graph.untraced} />
      <List title="Traced with the defaults of variables" icon={Info} remarks={graph.assumed} />
    </>
  );
}
