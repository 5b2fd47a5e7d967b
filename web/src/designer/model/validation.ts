import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { FILES } from "../../api/cache";
import { type Api, api, call, hasStatus } from "../../api/client";
import { useSession } from "../../shell/session";
import { messageOf } from "../../ui/format";
import type { Graph } from "./graph";

export type Validity = "unknown" | "pending" | "valid" | "invalid";

export interface Problem extends Api<"Finding"> {
  /** Whether its component cannot run as it is. */
  isFault: boolean;
}

interface Report {
  findings: Api<"Finding">[];
  components?: Api<"ComponentReport">[];
  /** Why the warehouse had no say, or what else the server remarks. */
  warnings: string[];
}

async function validate(path: string, text: string | undefined, environment: string, online: boolean): Promise<Report> {
  const body = { paths: [path], drafts: text === undefined ? undefined : { [path]: text }, environment, online };
  try {
    const { files, warnings } = await call(api.POST("/api/v1/validate", { body }));
    // A run is refused for an error in any job that it calls.
    const [own, ...called] = files;
    const inherited = called.flatMap(({ findings }) => findings.filter(({ severity }) => severity === "error"));
    return { findings: [...(own?.findings ?? []), ...inherited], components: own?.components, warnings };
  } catch (error) {
    if (!online || !hasStatus(error, 400, 502)) throw error;
    return { ...(await validate(path, text, environment, false)), warnings: [`Tables and columns were not checked. ${messageOf(error)}`] };
  }
}

/** The server only warns of mistakes in a component that would not run. On the canvas they are mistakes all the same. */
function problemsOf(graph: Graph, findings: Api<"Finding">[]): Problem[] {
  const isIdle = ({ code, field }: Api<"Finding">) => code === "unused" && field === "";
  const idle = new Set(findings.filter(isIdle).map(({ component }) => component));
  return findings.flatMap((finding): Problem | Problem[] => {
    const { severity, code, path, component, message } = finding;
    if (path !== graph.job.path) {
      const callers = graph.job.components.filter(({ opens }) => opens === path).map(({ name }) => name);
      return (callers.length > 0 ? callers : [""]).map((caller) => ({
        ...finding,
        component: caller,
        field: "",
        message: `${[path, component].filter(Boolean).join(": ")}: ${message}`,
        isFault: severity === "error",
      }));
    }
    const isHarmless = ["unused", "unknown-key", "moved-file"].includes(code);
    return { ...finding, isFault: severity === "error" || (isIdle(finding) ? graph.isOrchestration : idle.has(component) && !isHarmless) };
  });
}

export interface Validation {
  validityOf: (name: string) => Validity;
  /** Those of the components that are not grey. */
  problems: Problem[];
  warnings: string[];
  columnsOf: (name: string) => Api<"ColumnReport">[] | undefined;
  /** Changes whenever the job does in a way that matters to its result. */
  substance: string;
  isPending: boolean;
  /** Validates some components again, or all. */
  revalidate: (names?: string[]) => void;
  /** Turns all grey. */
  reset: () => void;
}

type Chosen = "all" | string[];

const has = (chosen: Chosen, name: string) => chosen === "all" || chosen.includes(name);

/**
 * The server always judges the whole job. A verdict is shown only on the components that were asked
 * about since the last reset, and on those it is kept true through every later edit.
 */
export function useValidation(graph: Graph, needsColumns: boolean): Validation {
  const { environment, may } = useSession();
  const { path, text, components, links, variables } = graph.job;
  const [asked, setAsked] = useState({ environment, judged: "all" as Chosen, awaited: "all" as Chosen });
  if (asked.environment !== environment) setAsked({ environment, judged: [], awaited: [] });
  const { judged, awaited } = asked;

  const substance = useMemo(
    () => JSON.stringify([components.map((c) => ({ ...c, position: undefined, line: undefined })), links, variables]),
    [components, links, variables],
  );
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: [FILES, "validation", path, environment, substance],
    queryFn: () => validate(path, text, environment, may("runner")),
    enabled: needsColumns || judged.length > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  useEffect(() => {
    if (!isFetching && awaited.length > 0) setAsked((now) => (now.awaited === awaited ? { ...now, awaited: [] } : now));
  }, [isFetching, awaited]);

  return useMemo(() => {
    const all = problemsOf(graph, data?.findings ?? []);
    const faulty = new Set(all.filter(({ isFault }) => isFault).map(({ component }) => component));
    const columns = new Map(data?.components?.map((c) => [c.name, c.columns]));
    // In a transformation, only the warehouse can vouch for a component, and only if its inputs are sound. A skipped step is not checked.
    const isProven = (name: string) =>
      (graph.isOrchestration && !graph.component(name)?.skipped) ||
      columns.has(name) ||
      (!!graph.spec(name)?.writes && !!data?.components && graph.sourcesOf(name).every((s) => columns.has(s)));
    // A fault of the whole job casts doubt on all, and one in a job that is called by a called one on all that call.
    const unplaced = all.filter(({ isFault, component }) => isFault && component === "");
    const isInDoubt = (name: string) => unplaced.some((fault) => fault.path === graph.job.path || graph.spec(name)?.calls);
    return {
      validityOf: (name) => {
        if (isFetching && has(awaited, name)) return "pending";
        if (!data || error || !has(judged, name)) return "unknown";
        return faulty.has(name) ? "invalid" : isProven(name) && !isInDoubt(name) ? "valid" : "unknown";
      },
      problems: all.filter(({ component }) => (component === "" ? judged.length > 0 : has(judged, component))),
      warnings: error ? [`The job could not be validated. ${messageOf(error)}`] : (data?.warnings ?? []),
      columnsOf: (name) => columns.get(name),
      substance,
      isPending: isFetching,
      revalidate: (names) => {
        const add = (chosen: Chosen): Chosen => (!names || chosen === "all" ? "all" : [...chosen, ...names]);
        setAsked((now) => ({ ...now, judged: add(now.judged), awaited: add(now.awaited) }));
        if (!names) void refetch();
      },
      reset: () => setAsked((now) => ({ ...now, judged: [], awaited: [] })),
    };
  }, [graph, data, error, isFetching, judged, awaited, substance, refetch]);
}
