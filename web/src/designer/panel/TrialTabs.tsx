// The tabs that try a transformation's component on the warehouse.

import { useQuery } from "@tanstack/react-query";
import { Hash, RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call } from "../../api/client";
import { WAREHOUSE } from "../../api/queries";
import { useSession } from "../../shell/session";
import { Button, IconButton } from "../../ui/Button";
import { CopyButton } from "../../ui/Code";
import { CodeEditor } from "../../ui/editor/CodeEditor";
import { Select } from "../../ui/Field";
import { count, messageOf, number, sentence } from "../../ui/format";
import { ResultTable } from "../../ui/ResultTable";
import { Empty, Loaded, Loading } from "../../ui/States";
import { Table } from "../../ui/Table";
import { useEditor } from "../editor";

/** What each request about the draft has, and a key that changes when its answer may. */
function useTrial() {
  const { graph, validation } = useEditor();
  const { environment } = useSession();
  const { path, text = "" } = graph.job;
  return {
    params: { path: { path } },
    body: { environment, drafts: { [path]: text } },
    key: [WAREHOUSE, "trial", environment, path, validation.substance],
  };
}

/** Shows its children for the selected component, once the warehouse has given that columns. A writer stands for the rows that it is given. */
function WhenSound({ what, children }: { what: string; children: (name: string) => ReactNode }) {
  const { graph, validation, focus } = useEditor();
  if (!focus) return <Empty title={`Select a component to see its ${what}`} />;
  if (validation.isPending) return <Loading />;
  const name =
    graph.spec(focus.name)?.writes && !validation.columnsOf(focus.name) ? (graph.sourcesOf(focus.name)[0] ?? focus.name) : focus.name;
  if (validation.columnsOf(name)) return children(name);
  const upstream = graph.upstreamOf(name).add(name);
  const cause = validation.problems.find(({ isFault, component }) => isFault && upstream.has(component));
  return (
    <Empty title={cause ? `${cause.component} is invalid` : `${name} has no ${what} yet`}>
      {cause ? sentence(cause.message) : (validation.warnings[0] ?? "Revalidate the job to see what it lacks.")}
    </Empty>
  );
}

const LIMITS = [100, 1000, 10000].map((limit) => [String(limit), `First ${number(limit)}`] as const);

function Sample({ component }: { component: string }) {
  const { params, body, key } = useTrial();
  const [limit, setLimit] = useState("100");
  const ask = (order: { limit: number; count?: boolean }, signal: AbortSignal) =>
    call(api.POST("/api/v1/jobs/{path}/sample", { params, body: { ...body, component, ...order }, signal }));
  // Each may cost much in a large warehouse, so none is repeated unasked.
  const sample = useQuery({
    queryKey: [...key, "sample", component, limit],
    queryFn: ({ signal }) => ask({ limit: Number(limit) }, signal),
    staleTime: Infinity,
  });
  const counting = useQuery({
    queryKey: [...key, "count", component],
    queryFn: ({ signal }) => ask({ limit: 1, count: true }, signal),
    enabled: false,
    gcTime: 0,
  });
  const total = sample.data?.truncated === false ? sample.data.rows.length : counting.data?.count;
  const refresh = () => {
    void sample.refetch();
    if (counting.data) void counting.refetch();
  };
  return (
    <>
      <div className="row panel-bar">
        <strong className="truncate">{component}</strong>
        {total !== undefined ? (
          <span className="muted nowrap">{count(total, "row")}</span>
        ) : (
          <Button small kind="quiet" icon={Hash} busy={counting.isFetching} onClick={() => counting.refetch()}>
            Count the rows
          </Button>
        )}
        <span className="grow truncate bad">{counting.error && messageOf(counting.error)}</span>
        <Select aria-label="Rows to show" value={limit} options={LIMITS} onChange={setLimit} />
        <IconButton small icon={RotateCw} label="Sample again" busy={sample.isFetching} onClick={refresh} />
      </div>
      <Loaded query={sample}>{({ columns, rows }) => <ResultTable label="Sample" columns={columns} rows={rows} />}</Loaded>
    </>
  );
}

export const SampleTab = () => <WhenSound what="rows">{(name) => <Sample component={name} />}</WhenSound>;

export function ColumnsTab() {
  const { validation } = useEditor();
  return (
    <WhenSound what="columns">
      {(name) => (
        <Table
          label="Columns"
          rows={validation.columnsOf(name) ?? []}
          keyOf={(_, index) => index}
          columns={[
            { title: "Name", cell: (column) => column.name },
            { title: "Type", kind: "wide", cell: ({ type }) => <code className="muted">{type}</code> },
          ]}
        />
      )}
    </WhenSound>
  );
}

/** Without a component, all that the job runs. */
function Sql({ component }: { component?: string }) {
  const { params, body, key } = useTrial();
  const query = useQuery({
    queryKey: [...key, "sql", component],
    queryFn: (): Promise<{ sql: string }> =>
      component
        ? call(api.POST("/api/v1/jobs/{path}/describe", { params, body: { ...body, component } }))
        : call(api.POST("/api/v1/jobs/{path}/compile", { params, body })),
  });
  return (
    <Loaded query={query}>
      {({ sql }) => (
        <>
          <div className="row panel-bar">
            <strong className="grow truncate">{component ?? "The whole job"}</strong>
            <CopyButton text={sql} />
          </div>
          <CodeEditor fill label="SQL" language="sql" value={sql} />
        </>
      )}
    </Loaded>
  );
}

export function SqlTab() {
  const { graph, focus } = useEditor();
  if (focus) return <WhenSound what="SQL">{(name) => <Sql component={name} />}</WhenSound>;
  if (graph.job.components.some(({ name }) => graph.spec(name)?.writes)) return <Sql />;
  return <Empty title="This job runs no SQL">Only a component that writes does. Select any other to see its query.</Empty>;
}
