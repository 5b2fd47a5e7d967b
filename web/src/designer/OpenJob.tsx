import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { createPortal } from "react-dom";
import { hasStatus } from "../api/client";
import { useParameter } from "../shell/addresses";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { Splitter } from "../ui/Splitter";
import { Loaded } from "../ui/States";
import { useStored } from "../ui/stored";
import { Canvas } from "./canvas/Canvas";
import { Palette } from "./canvas/Palette";
import { useCommands } from "./commands";
import { EditorContext, useEditor, useNewEditor } from "./editor";
import { Conflict } from "./files/Conflict";
import type { Draft } from "./files/draft";
import { TextFile } from "./files/TextFile";
import { Inspector } from "./form/Inspector";
import { JobBar } from "./JobBar";
import { draftedJobQuery, type Job, type Palette as Specs, savedJobQuery, usePalette } from "./model/job";
import { BottomPanel } from "./panel/BottomPanel";

function Workbench({ paletteSlot }: { paletteSlot?: HTMLElement | null }) {
  const { draft } = useEditor();
  const commands = useCommands();
  const [width, setWidth] = useStored("inspector width", 320);
  return (
    <>
      <JobBar commands={commands} />
      {draft && <Conflict draft={draft} />}
      <div className="job">
        <div className="job-middle">
          <Canvas commands={commands} />
          <BottomPanel />
        </div>
        <Splitter label="Width of the properties" panel="right" size={width} min={260} max={720} onResize={setWidth} />
        <Inspector width={width} />
      </div>
      {paletteSlot && createPortal(<Palette />, paletteSlot)}
    </>
  );
}

interface Props {
  job: Job;
  draft?: Draft;
  /** Rises when the job has been read from the disk again. */
  loads?: number;
  paletteSlot?: HTMLElement | null;
}

function Designer({ job, specs, draft, loads, paletteSlot }: Props & { specs: Specs }) {
  const editor = useNewEditor(job, specs, draft);
  const revalidate = useEffectEvent(() => editor.validation.revalidate());
  useEffect(() => {
    if (loads) revalidate();
  }, [loads]);
  return (
    <EditorContext value={editor}>
      <ReactFlowProvider>
        <Workbench paletteSlot={paletteSlot} />
      </ReactFlowProvider>
    </EditorContext>
  );
}

/** A job for those who may not change it. */
export function ViewedJob({ path }: { path: string }) {
  const [job, specs] = [useQuery(savedJobQuery(path)), usePalette()];
  return <Loaded query={specs}>{(specs) => <Loaded query={job}>{(job) => <Designer job={job} specs={specs} />}</Loaded>}</Loaded>;
}

/** A job on the canvas, or as text: by choice, or because the text is no job. */
export function EditedJob({ draft, paletteSlot }: { draft: Draft; paletteSlot: HTMLElement | null }) {
  const { text, loads } = useSyncExternalStore(draft.subscribe, draft.get);
  const [view, setView] = useParameter("view");
  const specs = usePalette();
  const job = useQuery({ ...draftedJobQuery(draft.path, text), placeholderData: keepPreviousData, enabled: view !== "text" });
  const [mistake, setMistake] = useState<Error>();
  useEffect(() => {
    if (view === "text" || !job.error || !hasStatus(job.error, 400) || job.isFetching) return;
    setMistake(job.error);
    setView("text");
  });
  if (view === "text") {
    const toCanvas = async () => {
      const { error } = await job.refetch();
      setMistake(error ?? undefined);
      if (!error) setView("");
    };
    return (
      <TextFile draft={draft} notice={mistake && <ErrorNotice error={mistake} />}>
        <Button icon={Workflow} onClick={toCanvas}>
          Show the canvas
        </Button>
      </TextFile>
    );
  }
  return (
    <Loaded query={specs}>
      {(specs) => (
        <Loaded query={job}>{(job) => <Designer job={job} specs={specs} draft={draft} loads={loads} paletteSlot={paletteSlot} />}</Loaded>
      )}
    </Loaded>
  );
}
