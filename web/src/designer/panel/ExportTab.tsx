import { Empty } from "../../ui/States";
import { useEditor } from "../editor";
import { updaterIn } from "../form/ComponentForm";
import { Fields, problemsWithin, updaterWithin } from "../form/Fields";
import { ScopeContext, useComponentScope } from "../form/scope";
import { blockOf, cellsOf } from "../form/values";
import type { Component } from "../model/job";

const KEY = "postProcessing";

function Exports({ component }: { component: Component }) {
  const editor = useEditor();
  const { graph, validation } = editor;
  const { name, other = {} } = component;
  const cells = graph.palette.otherFields.find(({ key }) => key === KEY)?.cells ?? [];
  const update = updaterIn(editor, name, "other")?.({ key: KEY });
  const problems = validation.problems.filter((problem) => problem.component === name && problem.field.startsWith(KEY));
  return (
    <ScopeContext value={useComponentScope(component)}>
      <div className="panel-scroll panel-form stack">
        <p className="muted">When {name} has ended, its results can go into variables: its row count, status, message and more.</p>
        <div className="columns">
          <Fields
            showHelp
            fields={cells.filter(({ key }) => key !== "updateGridVariables" || graph.spec(name)?.calls)}
            values={cellsOf(blockOf(other[KEY], cells), cells)}
            problems={problemsWithin(problems)}
            updaterOf={update && updaterWithin(cells, update)}
          />
        </div>
      </div>
    </ScopeContext>
  );
}

export function ExportTab() {
  const { graph, identities, focus } = useEditor();
  if (!focus) return <Empty title="Select a component to export its results to variables" />;
  const spec = graph.spec(focus.name);
  if (graph.isOrchestration ? spec?.type === "start" : !spec?.writes && spec?.type !== "assert-view") {
    return (
      <Empty title={`${focus.name} has no results to export`}>
        {!graph.isOrchestration && "In a transformation, only a component that writes or asserts has any."}
      </Empty>
    );
  }
  return <Exports key={identities.of(focus.name).key} component={focus} />;
}
