import "./BottomPanel.css";
import { ChevronDown, ChevronUp } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Splitter } from "../../ui/Splitter";
import { useStored } from "../../ui/stored";
import { Tabs } from "../../ui/Tabs";
import { useEditor } from "../editor";
import { ExportTab } from "./ExportTab";
import { LineageTab } from "./LineageTab";
import { ProblemsTab, useProblems } from "./ProblemsTab";
import { RunTab } from "./RunTab";
import { ColumnsTab, SampleTab, SqlTab } from "./TrialTabs";

const CONTENTS = {
  sample: SampleTab,
  columns: ColumnsTab,
  sql: SqlTab,
  export: ExportTab,
  lineage: LineageTab,
  problems: ProblemsTab,
  run: RunTab,
};

type Id = keyof typeof CONTENTS;

export function BottomPanel() {
  const { graph, draft, run } = useEditor();
  const [height, setHeight] = useStored("panel height", 250);
  const [tab, setTab] = useState<Id | null>(null);
  const [last, setLast] = useState<Id>(graph.isOrchestration || !draft ? "problems" : "sample");
  // A run that has just been started, or that the address names, is what the user is after.
  const [seen, setSeen] = useState<number>();
  if (run.run && run.run.id !== seen) {
    setSeen(run.run.id);
    setTab("run");
  }
  const problems = useProblems();
  const tries = !graph.isOrchestration && !!draft;
  const Content = tab && CONTENTS[tab];
  const toggle = () => {
    if (tab) setLast(tab);
    setTab(tab ? null : last);
  };
  return (
    <>
      {tab && <Splitter label="Height of the panel" panel="below" size={height} min={120} max={900} onResize={setHeight} />}
      <section className="panel" style={{ height: tab ? height : undefined }} data-closed={!tab || undefined} aria-label="Details">
        <Tabs<Id>
          label="Details"
          value={tab}
          onChange={setTab}
          tabs={[
            tries && { id: "sample", title: "Sample" },
            !graph.isOrchestration && { id: "columns", title: "Columns" },
            tries && { id: "sql", title: "SQL" },
            { id: "export", title: "Export" },
            { id: "lineage", title: "Lineage" },
            { id: "problems", title: "Problems", count: problems.length },
            { id: "run", title: "Run" },
          ]}
        >
          <IconButton small icon={tab ? ChevronDown : ChevronUp} label={tab ? "Close the panel" : "Open the panel"} onClick={toggle} />
        </Tabs>
        {Content && <Content />}
      </section>
    </>
  );
}
