import "./Splitter.css";
import { useRef } from "react";

interface Props {
  label: string;
  /** Where the panel lies, seen from this line. */
  panel: "left" | "right" | "below";
  size: number;
  min: number;
  max: number;
  onResize: (size: number) => void;
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -24, ArrowUp: -24, ArrowRight: 24, ArrowDown: 24 };

/** The line beside a panel, which is dragged or moved by the arrow keys to resize it. */
export function Splitter({ label, panel, size, min, max, onResize }: Props) {
  const grip = useRef({ at: 0, size });
  const along = (event: React.PointerEvent) => (panel === "below" ? event.clientY : event.clientX);
  const resize = (from: number, by: number) => onResize(Math.min(max, Math.max(min, from + (panel === "left" ? by : -by))));
  return (
    <hr
      className="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation={panel === "below" ? "horizontal" : "vertical"}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        grip.current = { at: along(event), size };
      }}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && resize(grip.current.size, along(event) - grip.current.at)
      }
      onKeyDown={(event) => resize(size, KEY_STEPS[event.key] ?? 0)}
    />
  );
}
