import { createContext, use, useEffect, useMemo, useRef, useState } from "react";
import { queryClient } from "../api/cache";
import { isGoingOn, type LiveRun, useLiveRun } from "../api/liveRun";
import { persist } from "../api/persist";
import { useParameter } from "../shell/addresses";
import { toast, toastError } from "../ui/toast";
import type { Draft } from "./files/draft";
import { touchedBy } from "./model/edits";
import { Graph } from "./model/graph";
import { Identities } from "./model/identities";
import { type Component, draftedJobQuery, type Edit, type Job, type Link, type Palette, redraft } from "./model/job";
import { type Places, placesOf } from "./model/layout";
import { useValidation, type Validation } from "./model/validation";

export interface Selection {
  /** One from each selected stack: that which was clicked, or else the outermost. */
  components: string[];
  notes: string[];
  links: Link[];
}

export const NOTHING: Selection = { components: [], notes: [], links: [] };

/** Edits, or a way to make them from the job as it is when their turn comes. */
export type Change = Edit[] | ((graph: Graph) => Edit[] | Promise<Edit[]>);

/** What all parts of an open job share. */
export interface Editor {
  graph: Graph;
  places: Places;
  identities: Identities;
  /** Absent if the user may only look. */
  draft?: Draft;
  /** Changes the draft, as one step to undo. It waits for a server that is away. It shows any other error, and then gives no job. */
  edit: (change: Change) => Promise<Job | undefined>;
  validation: Validation;
  selection: Selection;
  select: (selection: Partial<Selection> | ((old: Selection) => Selection)) => void;
  /** The component, if exactly one is selected. */
  focus?: Component;
  /** The run that is shown on the canvas. */
  run: LiveRun;
  showRun: (id: number | undefined) => void;
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error("useEditor is for the parts of an open job");
  return editor;
}

export function useNewEditor(job: Job, palette: Palette, draft: Draft | undefined): Editor {
  const graph = useMemo(() => new Graph(job, palette), [job, palette]);
  const [identities] = useState(() => new Identities());
  const drawn = useRef<Places>(new Map());
  const places = useMemo(() => {
    const next = placesOf(graph, drawn.current);
    drawn.current = new Map([...next].filter(([name]) => !graph.component(name)?.position));
    return next;
  }, [graph]);

  const [linked] = useParameter("component");
  const [selection, setSelection] = useState<Selection>(NOTHING);
  useEffect(() => setSelection({ ...NOTHING, components: linked ? [linked] : [] }), [linked]);
  const focus = selection.components.length === 1 ? graph.component(selection.components[0]) : undefined;
  const validation = useValidation(graph, !!focus && !graph.isOrchestration);

  const [runId, setRunId] = useParameter("run");
  const run = useLiveRun(Number(runId) || undefined);
  // A run may have made the tables that were missing.
  const wasGoingOn = useRef(false);
  useEffect(() => {
    const goesOn = !!run.run && isGoingOn(run.run);
    if (wasGoingOn.current && !goesOn) validation.revalidate();
    wasGoingOn.current = goesOn;
  });

  const edit: Editor["edit"] = async (change) => {
    const apply = async ({ path }: Draft, text: string) => {
      const before = await queryClient.ensureQueryData(draftedJobQuery(path, text));
      const edits = Array.isArray(change) ? change : await change(new Graph(before, palette));
      if (edits.length === 0) return before;
      const after = await redraft(path, text, edits);
      queryClient.setQueryData(draftedJobQuery(path, after.text ?? "").queryKey, after);
      for (const { rename } of edits) {
        if (!rename) continue;
        identities.rename(rename.component, rename.to);
        setSelection((old) => ({ ...old, components: old.components.map((name) => (name === rename.component ? rename.to : name)) }));
      }
      draft?.change(after.text ?? "");
      const touched = touchedBy(edits);
      if (touched.length > 0) validation.revalidate(touched);
      return after;
    };
    const explain = () => toast("The server cannot be reached. Keep this page open, and your change is made when it is back.", "bad");
    return draft?.inTurn(() => persist(() => apply(draft, draft.get().text), explain)).catch((error: unknown) => void toastError(error));
  };

  return {
    graph,
    places,
    identities,
    draft,
    edit,
    validation,
    selection,
    select: (next) => setSelection(typeof next === "function" ? next : { ...NOTHING, ...next }),
    focus,
    run,
    showRun: (id) => setRunId(id ? String(id) : ""),
  };
}
