import "./StepRows.css";
import { ChevronRight } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useId, useMemo, useState } from "react";
import type { Step } from "../../api/liveRun";
import { StatusIcon } from "../../ui/Badge";
import { number } from "../../ui/format";
import { ancestorsOf, labelOf, pathsTo, rowsOf, type Tree } from "./steps";
import { useVisibleRows } from "./useVisibleRows";

const ROW_HEIGHT = 28;

/** A run with more steps starts with only those paths open on which something has failed or is running. */
const MOST_UNFOLDED = 60;

interface Props {
  label: string;
  tree: Tree;
  /** Leaves the steps that pass it, and those above them. Keep its identity while it stays the same. */
  filter?: (step: Step) => boolean;
  /** A step with more than this under it starts folded, whatever has happened there. */
  mostChildren?: number;
  selected?: Step;
  onSelect: (step: Step) => void;
  /** What stands to the right of a step's name. */
  children: (step: Step) => ReactNode;
}

/** Steps as a tree that folds, and is walked with the arrow keys. It draws only the rows in sight. */
export function StepRows({ label, tree, filter, mostChildren = Infinity, selected, onSelect, children }: Props) {
  const id = useId();
  const { frame, from, to, fitting, reveal } = useVisibleRows(ROW_HEIGHT);
  // What the user has folded and unfolded holds for one filter.
  const [toggled, setToggled] = useState({ filter, open: new Map<number, boolean>() });
  if (toggled.filter !== filter) setToggled({ filter, open: new Map() });
  const setOpen = (steps: Step[], open: boolean) =>
    setToggled({ filter, open: new Map([...toggled.open, ...steps.map(({ number }) => [number, open] as const)]) });
  const rows = useMemo(() => {
    const troubled = pathsTo(tree, ({ status }) => status === "failed" || status === "running");
    const isUsuallyOpen = ({ number }: Step) => {
      if (filter) return true;
      return (tree.children.get(number)?.length ?? 0) <= mostChildren && (tree.byNumber.size <= MOST_UNFOLDED || troubled.has(number));
    };
    return rowsOf(tree, (step) => toggled.open.get(step.number) ?? isUsuallyOpen(step), filter && pathsTo(tree, filter));
  }, [tree, filter, mostChildren, toggled]);

  // A step that has just been selected is unfolded to, and then scrolled to.
  const [unfoldedTo, setUnfoldedTo] = useState<number>();
  if (selected && selected.number !== unfoldedTo) {
    setUnfoldedTo(selected.number);
    setOpen(ancestorsOf(tree, selected), true);
  }
  const at = rows.findIndex(({ step }) => step === selected);
  const revealSelected = useEffectEvent(() => reveal(Math.max(at, 0)));
  useEffect(() => {
    if (unfoldedTo !== undefined || filter) revealSelected();
  }, [unfoldedTo, filter]);

  const walk = (event: KeyboardEvent) => {
    const row = rows[at];
    const go = (index: number) => {
      const next = rows[Math.max(0, Math.min(rows.length - 1, index))];
      if (next) onSelect(next.step);
    };
    const goToParent = () => row?.depth && go(rows.findIndex(({ step }) => step.number === row.step.parent));
    const move = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      PageDown: () => go(at + fitting - 1),
      PageUp: () => go(at - fitting + 1),
      Home: () => go(0),
      End: () => go(rows.length),
      ArrowRight: () => (row?.open === false ? setOpen([row.step], true) : row?.open && go(at + 1)),
      ArrowLeft: () => (row?.open ? setOpen([row.step], false) : goToParent()),
    }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // the canvas would move its components
    move();
  };
  return (
    <div
      ref={frame}
      className="step-rows"
      role="tree"
      aria-label={label}
      aria-activedescendant={at >= from && at < to ? `${id}-${selected?.number}` : undefined}
      tabIndex={0}
      onKeyDown={walk}
    >
      {rows.length === 0 && <p className="step-none muted">No step matches.</p>}
      <div style={{ height: rows.length * ROW_HEIGHT, paddingTop: Math.min(from, rows.length) * ROW_HEIGHT }}>
        {rows.slice(from, to).map(({ step, depth, open }) => (
          // biome-ignore lint/a11y: the tree has the focus, and takes the keys for its rows
          <div
            key={step.number}
            id={`${id}-${step.number}`}
            className="step-row"
            style={{ height: ROW_HEIGHT }}
            role="treeitem"
            aria-level={depth + 1}
            aria-expanded={open}
            aria-selected={step === selected}
            onClick={({ target, detail: clicks }) => {
              const isOnArrow = target instanceof Element && !!target.closest(".step-arrow");
              if (open !== undefined && (isOnArrow || clicks === 2)) setOpen([step], !open);
              else onSelect(step);
            }}
          >
            <span className="step-name" style={{ paddingLeft: Math.min(depth, 10) * 16 }} title={labelOf(step)}>
              <span className="step-arrow">{open !== undefined && <ChevronRight />}</span>
              <StatusIcon status={step.status} />
              <span className="truncate">
                {step.component}
                {step.pass && <span className="muted"> {step.pass}</span>}
              </span>
              {open === false && <span className="tab-count muted">{number(tree.children.get(step.number)?.length ?? 0)}</span>}
            </span>
            {children(step)}
          </div>
        ))}
      </div>
    </div>
  );
}
