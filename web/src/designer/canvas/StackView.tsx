import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { Check, Ellipsis, Plus, X } from "lucide-react";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { RunStatus } from "../../ui/Badge";
import { count, sentence } from "../../ui/format";
import type { Trigger } from "../model/job";
import type { Progress } from "../model/progress";
import type { Validity } from "../model/validation";
import type { Part, StackNode } from "./elements";
import { ComponentIcon } from "./icons";

export const VALIDITIES: Record<Validity, string> = { unknown: "Not validated", pending: "Validating", valid: "Valid", invalid: "Invalid" };

export const TRIGGERS: Record<Trigger, string> = {
  source: "Rows",
  success: "On success",
  unconditional: "Always",
  failure: "On failure",
  true: "If true",
  false: "If false",
  iterationTarget: "Wraps",
};

/** The border's colour, said again by a sign. One that is not validated has no sign, and a dashed border. */
function Mark({ validity }: { validity: Validity }) {
  return (
    <span className="part-mark" role="img" aria-label={VALIDITIES[validity]}>
      {{ unknown: null, pending: <Ellipsis />, valid: <Check />, invalid: <X /> }[validity]}
    </span>
  );
}

function Outcome({ progress: { status, rows, passes, message } }: { progress: Progress }) {
  const figures = [passes > 1 && `${passes}×`, rows > 0 && count(rows, "row")].filter(Boolean).join(" ");
  return (
    <span className="part-outcome" title={message}>
      <RunStatus status={status}>{figures || (status === "success" ? "Done" : undefined)}</RunStatus>
    </span>
  );
}

const attributesOf = ({ name, title, validity, skipped, isFocus, problem, progress }: Part) => ({
  "data-component": name,
  "data-validity": validity,
  "data-status": progress?.status,
  "data-skipped": skipped || undefined,
  "data-focus": isFocus || undefined,
  title: [`${name} (${title})`, skipped && "Skipped", problem ? sentence(problem) : VALIDITIES[validity]].filter(Boolean).join("\n"),
});

function Tile({ part }: { part: Part }) {
  return (
    <div className="part tile" {...attributesOf(part)}>
      <ComponentIcon type={part.type} group={part.group} />
      <Mark validity={part.validity} />
      <div className="tile-caption">
        <span className="tile-name">{part.name}</span>
        {part.progress && <Outcome progress={part.progress} />}
      </div>
    </div>
  );
}

/** An iterator or a retry, around all that is deeper in the stack. */
function Frame({ part, level, isOutermost }: { part: Part; level: number; isOutermost: boolean }) {
  return (
    <div className="part frame" style={{ "--level": level } as React.CSSProperties} {...attributesOf(part)}>
      <div className="row frame-head">
        <ComponentIcon type={part.type} group={part.group} />
        <span className="truncate">{part.name}</span>
      </div>
      <Mark validity={part.validity} />
      {isOutermost && part.progress && <Outcome progress={part.progress} />}
    </div>
  );
}

export const StackView = memo(({ id, data: { parts, connectors } }: NodeProps<StackNode>): ReactNode => {
  const innermost = parts.at(-1);
  const frames = innermost?.wraps ? parts : parts.slice(0, -1);
  // The handles lie on the outermost frame, which React Flow does not see grow.
  const remeasure = useUpdateNodeInternals();
  const shape = `${frames.length} ${connectors}`;
  const measured = useRef(shape);
  useEffect(() => {
    if (measured.current !== shape) remeasure(id);
    measured.current = shape;
  }, [id, shape, remeasure]);
  return (
    <div className="stack-view" style={{ "--reach": `${frames.length > 0 ? 36 + 8 * frames.length : 0}px` } as React.CSSProperties}>
      {frames.map((part, index) => (
        <Frame key={part.name} part={part} level={frames.length - index} isOutermost={index === 0} />
      ))}
      {innermost && !innermost.wraps ? (
        <Tile part={innermost} />
      ) : (
        <div className="tile tile-empty">
          <Plus />
          <div className="tile-caption">Drop one here</div>
        </div>
      )}
      <Handle type="target" position={Position.Left} className="anchor" isConnectable={false} />
      <Handle type="source" position={Position.Right} className="anchor" id="out" isConnectable={false} />
      {connectors.map((on, index) => (
        <Handle
          key={on}
          id={on}
          type="source"
          position={Position.Right}
          className="connector"
          data-on={on}
          title={`${TRIGGERS[on]}: drag to the next component`}
          isConnectableEnd={false}
          style={{ top: `calc(50% + ${(index - (connectors.length - 1) / 2) * 18}px)` }}
        >
          {{ success: <Check />, failure: <X />, true: "T", false: "F" }[on as string]}
        </Handle>
      ))}
    </div>
  );
});
