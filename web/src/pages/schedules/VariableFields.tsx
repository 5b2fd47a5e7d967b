import { useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { FILES } from "../../api/cache";
import { type Api, api, call } from "../../api/client";
import { Grid, textCells } from "../../designer/form/Grid";
import { textRows } from "../../designer/form/VariableDialog";
import { Button, IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { Menu } from "../../ui/Menu";
import { asMapping, asText, asTexts, type Value, withKey } from "./values";

interface Props {
  job: string;
  /** The environment's own, which a schedule may set too. */
  inherited: Api<"Variable">[];
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
}

/** The values that a schedule gives to its job's variables. */
export function VariableFields({ job, inherited, value, onChange }: Props) {
  const { data, error } = useQuery({
    queryKey: [FILES, "job variables", job],
    queryFn: async () => (await call(api.GET("/api/v1/jobs/{path}", { params: { path: { path: job } } }))).variables,
  });
  const declared = new Map([...inherited, ...(data ?? [])].map((variable) => [variable.name, variable]));
  const open = [...declared.values()].filter(({ visibility }) => visibility !== "PRIVATE");
  const given = asMapping(value);
  const set = (name: string, next: Value | undefined) => onChange(withKey(value, name, next));
  if (open.length === 0 && Object.keys(given).length === 0) return null;
  return (
    <div className="stack tight">
      <div className="row">
        <h3 className="grow">Variables</h3>
        <Menu
          trigger={
            <Button small icon={Plus}>
              Set a variable
            </Button>
          }
          actions={open.map(({ name, type, value = "", rows = [] }) => ({
            label: name,
            disabled: Object.hasOwn(given, name),
            run: () => set(name, type === "GRID" ? rows : value),
          }))}
        />
      </div>
      {Object.entries(given).map(([name, own]) => (
        <div key={name} className="schedule-variable">
          <code className="truncate" title={declared.get(name)?.description ?? name}>
            {name}
          </code>
          <div className="stack tight">
            {Array.isArray(own) ? (
              <Rows columns={declared.get(name)?.columns ?? []} rows={own.map(asTexts)} onChange={(rows) => set(name, rows)} />
            ) : (
              <Input aria-label={name} placeholder="NULL" value={asText(own)} onChange={(text) => set(name, text)} />
            )}
            {data && !open.some((variable) => variable.name === name) && (
              <span className="field-error">The job has no public variable of this name, so its runs will fail.</span>
            )}
          </div>
          <IconButton icon={X} label={`Leave ${name} at its default`} onClick={() => set(name, undefined)} />
        </div>
      ))}
      {Object.keys(given).length === 0 && <p className="muted small">All have their default values.</p>}
      {error && <p className="field-error">The job's own variables cannot be read: {error.message}</p>}
    </div>
  );
}

function Rows({ columns, rows, onChange }: { columns: Api<"GridColumn">[]; rows: string[][]; onChange: (rows: string[][]) => void }) {
  // Cells that the job does not declare are shown too, so that none is dropped.
  const width = Math.max(1, columns.length, ...rows.map((row) => row.length));
  const titles = Array.from({ length: width }, (_, at) => columns[at]?.name ?? `Column ${at + 1}`);
  return <Grid within="" cells={textCells(titles)} rows={rows} onChange={(typed) => onChange(textRows(typed, width))} />;
}
