import "./Fold.css";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

/** A part of a form that few need. While it is shut, the summary tells what is in it. */
export function Fold({ title, summary, children }: { title: string; summary: string; children: ReactNode }) {
  return (
    <details className="fold">
      <summary className="row">
        <ChevronRight />
        <h3 className="nowrap">{title}</h3>
        <span className="grow truncate muted small">{summary}</span>
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
