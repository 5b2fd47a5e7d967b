import "./DesignPage.css";
import { Lock, Waypoints, Workflow } from "lucide-react";
import { useEffect, useState } from "react";
import { Redirect } from "wouter";
import { useFiles } from "../api/queries";
import { to, useFileInAddress } from "../shell/addresses";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { useTitle } from "../ui/Page";
import { Splitter } from "../ui/Splitter";
import { Empty, Loaded, Loading } from "../ui/States";
import { recall, remember, useStored } from "../ui/stored";
import { useDraft } from "./files/drafts";
import { NewFileDialog } from "./files/FileDialogs";
import { FileTree } from "./files/FileTree";
import { type FileKind, isJob } from "./files/kinds";
import { TextFile } from "./files/TextFile";
import { usePalette } from "./model/job";
import { EditedJob, ViewedJob } from "./OpenJob";

const LAST_FILE = "last file";

function NothingOpen() {
  useTitle("Design");
  const mayEdit = useSession().may("editor");
  const { data, isFetching } = useFiles();
  const [kind, setKind] = useState<FileKind>();
  const last = recall<string>(LAST_FILE);
  if (isFetching && !kind) return <Loading />;
  if (!kind && last && data?.files.some(({ path }) => path === last)) return <Redirect to={to.design(last)} replace />;
  const buttons = mayEdit && (
    <>
      <Button icon={Waypoints} onClick={() => setKind("transformation")}>
        New transformation
      </Button>
      <Button icon={Workflow} onClick={() => setKind("orchestration")}>
        New orchestration
      </Button>
    </>
  );
  return (
    <>
      <Empty
        icon={Workflow}
        title={data?.files.some(({ path }) => isJob(path)) ? "Choose a job on the left" : "There are no jobs yet"}
        action={buttons}
      >
        A transformation shapes data inside the warehouse. An orchestration runs syncs, transformations and scripts in order.
      </Empty>
      {kind && <NewFileDialog kind={kind} folder="" onClose={() => setKind(undefined)} />}
    </>
  );
}

function EditedFile({ path, paletteSlot }: { path: string; paletteSlot: HTMLElement | null }) {
  usePalette(); // beside the file, and not after it
  return (
    <Loaded query={useDraft(path)}>
      {(draft) => (isJob(path) ? <EditedJob draft={draft} paletteSlot={paletteSlot} /> : <TextFile draft={draft} />)}
    </Loaded>
  );
}

export function DesignPage() {
  const path = useFileInAddress();
  const mayEdit = useSession().may("editor");
  const [width, setWidth] = useStored("side width", 224);
  const [paletteHeight, setPaletteHeight] = useStored("palette height", 420);
  const [paletteSlot, setPaletteSlot] = useState<HTMLElement | null>(null);
  useEffect(() => {
    if (isJob(path)) remember(LAST_FILE, path);
  }, [path]);
  return (
    <>
      <aside className="side" style={{ width }}>
        <FileTree current={path} />
        {mayEdit && isJob(path) && (
          <>
            <Splitter label="Height of the palette" panel="below" size={paletteHeight} min={100} max={900} onResize={setPaletteHeight} />
            <div className="side-slot" style={{ height: paletteHeight }} ref={setPaletteSlot} />
          </>
        )}
      </aside>
      <Splitter label="Width of the files" panel="left" size={width} min={170} max={480} onResize={setWidth} />
      <div className="design" key={path}>
        {path === "" ? (
          <NothingOpen />
        ) : mayEdit ? (
          <EditedFile path={path} paletteSlot={paletteSlot} />
        ) : isJob(path) ? (
          <ViewedJob path={path} />
        ) : (
          <Empty icon={Lock} title="This file needs the role editor" />
        )}
      </div>
    </>
  );
}
