import type { Node, NodeProps } from "@xyflow/react";
import { ChevronDown, ChevronRight, Database, TriangleAlert } from "lucide-react";
import { sentence } from "../../ui/format";
import { StepLink } from "./StepLink";
import type { Table } from "./tables";
import type { Column } from "./trace";

export type TableNode = Node<{
  table: Table;
  shown: Column[];
  isOpen: boolean;
  /** The ids of the columns that were asked for. */
  focused: ReadonlySet<string>;
  chosen?: string;
  /** The ids of the columns on the chosen one's path. */
  lit?: ReadonlySet<string>;
  onToggle: () => void;
  onChoose: (id: string) => void;
}>;

function Gap({ remarks }: { remarks: Table["untraced"] }) {
  if (remarks.length === 0) return null;
  return (
    <span className="lineage-gap" title={remarks.map(({ reason }) => sentence(reason)).join("\n")}>
      <TriangleAlert role="img" aria-label="Not fully traced" />
    </span>
  );
}

function Origin({ table: { writers, connection } }: { table: Table }) {
  const [first, ...others] = writers;
  if (first) {
    return (
      <>
        <StepLink step={first} brief />
        {others.length > 0 && <span title={others.map(({ sync, job }) => sync ?? job).join("\n")}>+{others.length}</span>}
      </>
    );
  }
  const text = connection ? `Source ${connection}` : "No traced sync or job fills it";
  return (
    <span className="lineage-step" title={text}>
      {connection && <Database />}
      <span className="truncate">{text}</span>
    </span>
  );
}

export function TableCard({ data: { table, shown, isOpen, focused, chosen, lit, onToggle, onChoose } }: NodeProps<TableNode>) {
  const isWholeFocused = table.columns.every(({ id }) => focused.has(id));
  return (
    <section
      className="lineage-card"
      aria-label={table.place}
      data-focused={table.columns.some(({ id }) => focused.has(id)) || undefined}
      data-dimmed={(lit && !table.columns.some(({ id }) => lit.has(id))) || undefined}
    >
      <header>
        <button type="button" className="row" title={table.place} aria-expanded={isOpen} onClick={onToggle}>
          <strong className="truncate grow">{table.name}</strong>
          <Gap remarks={table.untraced} />
          {shown.length < table.columns.length && <small title="Folded columns">{table.columns.length - shown.length}</small>}
          {isOpen ? <ChevronDown /> : <ChevronRight />}
        </button>
        <div className="row">
          <Origin table={table} />
        </div>
      </header>
      {shown.length > 0 && (
        <div className="lineage-columns">
          {shown.map(({ id, column }) => (
            <button
              key={id}
              type="button"
              className="row"
              title={column}
              aria-pressed={id === chosen}
              data-lit={lit?.has(id) || (!lit && !isWholeFocused && focused.has(id)) || undefined}
              onClick={() => onChoose(id)}
            >
              <span className="truncate grow">{column}</span>
              <Gap remarks={table.untraced.filter(({ node }) => node === id)} />
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
