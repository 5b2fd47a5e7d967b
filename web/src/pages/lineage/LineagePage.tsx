import "./LineagePage.css";
import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { useLocation } from "wouter";
import { FILES } from "../../api/cache";
import { api, call } from "../../api/client";
import { to, useParameter } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/Button";
import { Combobox } from "../../ui/Combobox";
import { Select } from "../../ui/Field";
import { count } from "../../ui/format";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { LineageGraph } from "./LineageGraph";
import { Remarks } from "./Remarks";
import { around, findColumns, type Graph, placeOf } from "./trace";

const DIRECTIONS = [
  ["", "Both directions"],
  ["upstream", "Where it comes from"],
  ["downstream", "Where it goes"],
] as const;

function Search({ graph, of, onSearch }: { graph: Graph; of: string; onSearch: (name: string) => void }) {
  const [typed, setTyped] = useState<string>();
  const suggestions = useMemo(
    () => [
      ...[...new Set(graph.nodes.map(placeOf))].sort().map((value) => ({ value, detail: "table" })),
      ...graph.nodes.map(({ id }) => ({ value: id, detail: "column" })),
    ],
    [graph],
  );
  const search = (name: string) => {
    setTyped(undefined);
    onSearch(name.trim());
  };
  return (
    <form
      className="lineage-search"
      onSubmit={(event) => {
        event.preventDefault();
        search(typed ?? of);
      }}
    >
      <Combobox
        aria-label="Table or column"
        placeholder="Find a table or column"
        value={typed ?? of}
        suggestions={suggestions}
        onChange={setTyped}
        onPick={search}
      />
      <button type="submit" hidden />
    </form>
  );
}

function Explorer({ whole }: { whole: Graph }) {
  const [, navigate] = useLocation();
  const [of] = useParameter("of");
  const [direction, setDirection] = useParameter("direction");
  const selection = useParameter("column");
  const graph = useMemo(() => {
    if (!of) return whole;
    const starts = findColumns(whole, of).map(({ id }) => id);
    return around(whole, starts, direction === "upstream" || direction === "downstream" ? [direction] : undefined);
  }, [whole, of, direction]);
  // Each search is a place to go back to.
  const search = (name: string) => name !== of && navigate(to.lineage(name, name && direction));
  return (
    <>
      <div className="row">
        <Search graph={whole} of={of} onSearch={search} />
        {of && (
          <>
            <Select aria-label="Direction" options={DIRECTIONS} value={direction} onChange={setDirection} />
            <Button kind="quiet" onClick={() => search("")}>
              Show the whole project
            </Button>
          </>
        )}
        <span className="grow" />
        <span className="muted nowrap">
          {count(new Set(graph.nodes.map(placeOf)).size, "table")}, {count(graph.nodes.length, "column")}
        </span>
      </div>
      <Card flush className="lineage-frame">
        {of && graph.nodes.length === 0 ? (
          <div className="lineage">
            <Empty icon={SearchX} title="No such table or column">
              No traced sync or job reads or writes {of}.
            </Empty>
            {whole.untraced.length + whole.assumed.length > 0 && (
              <aside className="lineage-side">
                <Remarks graph={whole} />
              </aside>
            )}
          </div>
        ) : (
          <LineageGraph graph={graph} whole={whole} focus={[of]} selection={selection} />
        )}
      </Card>
    </>
  );
}

export function LineagePage() {
  const { environment } = useSession();
  // The server traces the whole project for any part of it, so it is asked once, and the parts are found here.
  const lineage = useQuery({
    queryKey: [FILES, "lineage", environment],
    queryFn: ({ signal }) => call(api.GET("/api/v1/lineage", { params: { query: { environment } }, signal })),
  });
  return (
    <Page title="Lineage" about="Choose a column to see the syncs and jobs that make it, and all that is made of it." fill>
      <Loaded query={lineage}>{(graph) => <Explorer whole={graph} />}</Loaded>
    </Page>
  );
}
