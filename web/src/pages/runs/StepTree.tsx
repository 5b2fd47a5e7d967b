import "./StepTree.css";
import { useMemo, useState } from "react";
import type { Step } from "../../api/liveRun";
import { cx } from "../../ui/cx";
import { count } from "../../ui/format";
import { Elapsed } from "./Elapsed";
import { StepDetail } from "./StepDetail";
import { StepRows } from "./StepRows";
import { ancestorsOf, causeOf, treeOf } from "./steps";

interface Props {
  steps: Step[];
  /** The run's, which tells the failure that ended it from those that it got over. */
  message?: string;
  filter?: (step: Step) => boolean;
  /** A step's number, for a caller that keeps the selection. */
  selected?: number;
  onSelect?: (step: Step) => void;
}

/** A run's steps under those that called them, and beside them the error and SQL of one. It fills its parent's height. */
export function StepTree(props: Props) {
  if (!props.steps[0]) return <p className="step-none muted">No step has run.</p>;
  return <OfOneRun key={props.steps[0].run} {...props} />;
}

function OfOneRun({ steps, message, filter, selected, onSelect }: Props) {
  const tree = useMemo(() => treeOf(steps), [steps]);
  const cause = useMemo(() => causeOf(tree, message), [tree, message]);
  const [clicked, setClicked] = useState(0);
  const shown = tree.byNumber.get(selected ?? clicked) ?? cause;
  const select = (step: Step) => {
    setClicked(step.number);
    onSelect?.(step);
  };
  return (
    <div className="step-tree">
      <StepRows label="Steps" tree={tree} filter={filter} selected={shown} onSelect={select}>
        {(step) => (
          <>
            <span className={cx("grow truncate small", step.status === "failed" ? "bad" : "muted")}>{step.message.slice(0, 200)}</span>
            {step.rows > 0 && <span className="step-figure">{count(step.rows, "row")}</span>}
            <span className="step-figure">{step.reused ? "reused" : <Elapsed of={step} />}</span>
          </>
        )}
      </StepRows>
      {shown && <StepDetail step={shown} above={ancestorsOf(tree, shown)} />}
    </div>
  );
}
