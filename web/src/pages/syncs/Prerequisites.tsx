import "./Prerequisites.css";
import type { UseQueryResult } from "@tanstack/react-query";
import { Copy, RotateCw } from "lucide-react";
import { useState } from "react";
import type { Api } from "../../api/client";
import { Button } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { count, sentence } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { Loading } from "../../ui/States";

type Plan = Api<"Plan">;
type Problem = Api<"ReplicateProblem">;

const isError = ({ severity }: Problem) => severity === "error";

export const errorsOf = (plan: Plan): Problem[] => plan.problems.filter(isError);

/** The outcome of a check, with a button to repeat it. */
export function Prerequisites({ check }: { check: UseQueryResult<Plan> }) {
  const { data: plan, error, isFetching } = check;
  const again = (
    <Button small icon={RotateCw} busy={isFetching} onClick={() => check.refetch()}>
      Check again
    </Button>
  );
  if (error) return <ErrorNotice error={error} actions={again} />;
  if (!plan) return <Loading>Checking the source…</Loading>;
  const errors = errorsOf(plan).length;
  const warnings = plan.problems.length - errors;
  const verdict = errors > 0 ? `${count(errors, "problem")} to fix` : "The source is ready";
  return (
    <div className="stack">
      <Notice tone={errors > 0 ? "bad" : "good"} actions={again}>
        {verdict}
        {warnings > 0 && `, with ${count(warnings, "warning")}`}.
      </Notice>
      <Problems problems={plan.problems} />
      {plan.creates.length > 0 && <p className="muted prose">A run will create in the source: {plan.creates.join(", ")}.</p>}
    </div>
  );
}

const FIRST_PROBLEMS = 8;

/** What is missing in a source, worst first, and the SQL that mends it. */
export function Problems({ problems }: { problems: Problem[] }) {
  const [together, setTogether] = useState(false);
  const [limit, setLimit] = useState(FIRST_PROBLEMS);
  const sorted = problems.toSorted((a, b) => Number(isError(b)) - Number(isError(a)));
  const fixes = [...new Set(sorted.flatMap(({ fix }) => fix.trim() || []))];
  if (problems.length === 0) return null;
  return (
    <>
      <ul className="stack sync-problems" aria-label="Problems">
        {sorted.slice(0, limit).map((problem) => (
          <li key={`${problem.table} ${problem.message}`} className="stack tight" data-tone={isError(problem) ? "bad" : "warn"}>
            <p className="prose">
              <strong>{isError(problem) ? "Problem" : "Warning"}</strong> {sentence(problem.message)}
            </p>
            {problem.fix && <Code label="SQL that fixes it">{problem.fix.trim()}</Code>}
          </li>
        ))}
      </ul>
      {(fixes.length > 1 || sorted.length > limit) && (
        <div className="row">
          {sorted.length > limit && (
            <Button small onClick={() => setLimit(limit + 10 * FIRST_PROBLEMS)}>
              Show more of the {sorted.length}
            </Button>
          )}
          {fixes.length > 1 && (
            <Button small icon={Copy} aria-expanded={together} onClick={() => setTogether(!together)}>
              All SQL as one script
            </Button>
          )}
        </div>
      )}
      {together && fixes.length > 1 && <Code label="SQL that fixes them all">{fixes.join("\n")}</Code>}
    </>
  );
}
