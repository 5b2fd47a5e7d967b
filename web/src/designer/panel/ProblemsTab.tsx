import { CircleAlert, TriangleAlert } from "lucide-react";
import { Button } from "../../ui/Button";
import { sentence } from "../../ui/format";
import { Empty, Loading } from "../../ui/States";
import { useReveal } from "../canvas/viewport";
import { useEditor } from "../editor";
import { labelOf } from "../form/labels";
import type { Problem } from "../model/validation";

type Listed = Pick<Problem, "component" | "field" | "message" | "isFault">;

/** Faults first. That no writer is fed yet is said once, and not of each component. */
export function useProblems(): Listed[] {
  const { graph, validation } = useEditor();
  const general = (message: string): Listed => ({ component: "", field: "", message, isFault: false });
  const isUnfed = ({ code, field, isFault }: Problem) => code === "unused" && field === "" && !isFault;
  const hasWriter = graph.job.components.some(({ name }) => graph.spec(name)?.writes);
  const listed = validation.problems.filter((problem) => hasWriter || !isUnfed(problem));
  return [
    ...listed.toSorted((a, b) => Number(b.isFault) - Number(a.isFault)),
    ...(listed.length < validation.problems.length ? [general("A run would do nothing, since no component writes.")] : []),
    ...validation.warnings.map(general),
  ];
}

export function ProblemsTab() {
  const { graph, places, validation, select } = useEditor();
  const problems = useProblems();
  const reveal = useReveal();
  if (problems.length === 0) {
    if (validation.isPending) return <Loading>Validating…</Loading>;
    const isComplete = graph.job.components.every(({ name, skipped }) => skipped || validation.validityOf(name) === "valid");
    return isComplete ? (
      <Empty title="No problems" />
    ) : (
      <Empty title="Not all is validated" action={<Button onClick={() => validation.revalidate()}>Validate it</Button>} />
    );
  }
  const show = (name: string) => {
    const at = places.get(graph.rootOf(name));
    select({ components: [name] });
    if (at) reveal(at);
  };
  return (
    <div className="panel-scroll">
      {problems.map(({ component, field, message, isFault }) => (
        <button
          key={`${component} ${field} ${message}`}
          type="button"
          className="problem"
          data-tone={isFault ? "bad" : "warn"}
          disabled={!graph.component(component)}
          onClick={() => show(component)}
        >
          {isFault ? <CircleAlert /> : <TriangleAlert />}
          <span className="prose">
            {component && <strong>{[component, field && labelOf(field.split(".")[0] ?? "")].filter(Boolean).join(" · ")}</strong>}
            {sentence(message)}
          </span>
        </button>
      ))}
    </div>
  );
}
