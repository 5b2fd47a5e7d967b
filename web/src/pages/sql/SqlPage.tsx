import "./SqlPage.css";
import { Play, Square } from "lucide-react";
import { useRef } from "react";
import { useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/Button";
import { CodeEditor, type EditorHandle } from "../../ui/editor/CodeEditor";
import { Card, Page } from "../../ui/Page";
import { Splitter } from "../../ui/Splitter";
import { NeedsRole } from "../../ui/States";
import { useStored } from "../../ui/stored";
import { Tabs } from "../../ui/Tabs";
import { execute, useExecution } from "./execution";
import { Recent, useRecent } from "./Recent";
import { Result } from "./Result";
import { SchemaBrowser } from "./SchemaBrowser";
import { useCompletions } from "./useCompletions";

function Console() {
  const { me, environment } = useSession();
  const [text, setText] = useStored(`sql.text.${me.name}`, "");
  const [browserWidth, setBrowserWidth] = useStored("sql.browser", 270);
  const [resultHeight, setResultHeight] = useStored("sql.result", Math.round(innerHeight * 0.5));
  const [tab, setTab] = useParameter("tab");
  const editor = useRef<EditorHandle>(null);
  const completions = useCompletions(environment, text);
  const recent = useRecent(me.name);
  const execution = useExecution(me.name);
  const isRunning = execution?.state === "running";

  const run = () => {
    // A selection of blanks is still a selection: running all in its place could write.
    const sql = (editor.current?.selection() || text).trim();
    if (isRunning || !sql) return;
    recent.add({ sql, environment });
    setTab("");
    execute(me.name, { sql, environment });
  };
  const append = (sql: string) => editor.current?.append(text.trim() ? `${/;\s*$/.test(text) ? "" : ";"}\n\n` : "", sql);
  const preview = (table: string) => {
    append(`SELECT * FROM ${table} LIMIT 100`);
    run();
  };

  const actions = (
    <>
      {isRunning && (
        <Button icon={Square} onClick={execution.cancel}>
          Cancel
        </Button>
      )}
      <Button
        kind="primary"
        icon={Play}
        busy={isRunning}
        disabled={!text.trim()}
        title="The selection, or else all (Ctrl+Enter)"
        onClick={run}
      >
        Run in {environment}
      </Button>
    </>
  );
  return (
    <Page title="SQL" actions={actions} fill>
      <Card flush className="sql">
        <SchemaBrowser width={browserWidth} onInsert={(sql) => editor.current?.insert(sql)} onPreview={isRunning ? undefined : preview} />
        <Splitter label="Width of the list of tables" panel="left" size={browserWidth} min={180} max={520} onResize={setBrowserWidth} />
        <div className="sql-work grow">
          <CodeEditor
            ref={editor}
            label="SQL"
            language="sql"
            fill
            placeholder="SELECT * FROM …"
            value={text}
            onChange={setText}
            onRun={run}
            {...completions}
          />
          <Splitter
            label="Height of the result"
            panel="below"
            size={resultHeight}
            min={160}
            max={innerHeight - 220}
            onResize={setResultHeight}
          />
          <div className="sql-output" style={{ flexBasis: resultHeight }}>
            <Tabs
              label="Output"
              tabs={[
                { id: "result", title: "Result" },
                { id: "recent", title: "Recent queries" },
              ]}
              value={tab === "recent" ? tab : "result"}
              onChange={(id) => setTab(id === "result" ? "" : id)}
            />
            {tab === "recent" ? <Recent recent={recent} onUse={append} /> : <Result execution={execution} />}
          </div>
        </div>
      </Card>
    </Page>
  );
}

export function SqlPage() {
  if (useSession().may("editor")) return <Console />;
  return (
    <Page title="SQL">
      <NeedsRole least="editor" />
    </Page>
  );
}
