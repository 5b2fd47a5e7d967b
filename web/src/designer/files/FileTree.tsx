import { ChevronDown, ChevronRight, PencilLine, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Api } from "../../api/client";
import { useFiles } from "../../api/queries";
import { to } from "../../shell/addresses";
import { useSession } from "../../shell/session";
import { IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { stemOf } from "../../ui/format";
import { type Actions, ContextMenu, Menu } from "../../ui/Menu";
import { Loaded } from "../../ui/States";
import { offerOf, startDrag } from "../canvas/offers";
import { useUnsaved } from "./drafts";
import { DeleteDialog, MoveDialog, NewFileDialog } from "./FileDialogs";
import { folderOf, isJob, KINDS, nameOf } from "./kinds";

type Entry = Api<"FileEntry">;

const MOST_FOUND = 200;

const rank = (entry: Entry) => (entry.kind === "folder" ? 0 : entry.kind === "file" ? 2 : 1);

const byKindAndName = (a: Entry, b: Entry) => rank(a) - rank(b) || a.path.localeCompare(b.path, "en", { numeric: true });

/** The entries to show, each after its folder. */
function unfold(entries: Entry[], isOpen: (folder: string) => boolean): Entry[] {
  const children = Map.groupBy(entries, (entry) => folderOf(entry.path));
  const below = (folder: string): Entry[] =>
    (children.get(folder) ?? [])
      .toSorted(byKindAndName)
      .flatMap((entry) => (entry.kind === "folder" && isOpen(entry.path) ? [entry, ...below(entry.path)] : entry));
  return below("");
}

const reveal = (line: HTMLElement | null) => line?.scrollIntoView({ block: "nearest" });

export function FileTree({ current }: { current: string }) {
  const files = useFiles();
  const mayEdit = useSession().may("editor");
  const unsaved = useUnsaved();
  const [, navigate] = useLocation();
  const [search, setSearch] = useState("");
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const [popup, setPopup] = useState<ReactNode>();
  const close = () => setPopup(undefined);
  const [menu, setMenu] = useState<{ x: number; y: number; entry: Entry }>();
  const isOpen = (folder: string) => toggled.get(folder) ?? current.startsWith(`${folder}/`);

  const creations = (folder: string): Actions => [
    ...(["orchestration", "transformation", "sync", "test", "file", "folder"] as const).map((kind) => ({
      label: `New ${KINDS[kind].title}`,
      icon: KINDS[kind].icon,
      run: () => (kind === "sync" ? navigate(to.newSync()) : setPopup(<NewFileDialog kind={kind} folder={folder} onClose={close} />)),
    })),
  ];
  const actionsOn = (entry: Entry): Actions => [
    ...(entry.kind === "folder" ? creations(entry.path) : []),
    "-",
    { label: "Rename or move", icon: PencilLine, run: () => setPopup(<MoveDialog entry={entry} onClose={close} />) },
    { label: "Delete", icon: Trash2, danger: true, run: () => setPopup(<DeleteDialog entry={entry} onClose={close} />) },
  ];

  const line = (entry: Entry) => {
    const { path, kind } = entry;
    const shared = {
      className: "side-item",
      title: path,
      style: { paddingLeft: search ? undefined : 8 + 14 * (path.split("/").length - 1) },
      onContextMenu: (event: React.MouseEvent) => {
        if (!mayEdit) return;
        event.preventDefault();
        setMenu({ x: event.clientX, y: event.clientY, entry });
      },
    };
    if (kind === "folder") {
      return (
        <button
          key={path}
          type="button"
          {...shared}
          aria-expanded={isOpen(path)}
          onClick={() => setToggled(new Map(toggled).set(path, !isOpen(path)))}
        >
          {isOpen(path) ? <ChevronDown className="file-icon" /> : <ChevronRight className="file-icon" />}
          <span className="truncate">{nameOf(path)}</span>
        </button>
      );
    }
    const Icon = KINDS[kind].icon;
    const href = kind === "sync" && !mayEdit ? to.sync(path) : to.design(path);
    return (
      <Link
        key={path}
        href={href}
        {...shared}
        ref={path === current ? reveal : undefined}
        aria-current={path === current ? "page" : undefined}
        onDragStart={(event) => startDrag(event, offerOf(entry))}
      >
        <Icon className="file-icon" data-kind={kind} />
        <span className="truncate">{isJob(path) ? stemOf(path) : nameOf(path)}</span>
        {search && <span className="grow truncate muted small">{folderOf(path)}</span>}
        {unsaved.includes(path) && <span className="unsaved-dot" role="img" aria-label="unsaved" />}
      </Link>
    );
  };

  return (
    <nav className="side-part" aria-label="Files">
      <div className="row side-head">
        <Input className="grow" type="search" aria-label="Find a file" placeholder="Find a file" value={search} onChange={setSearch} />
        {mayEdit && <Menu trigger={<IconButton icon={Plus} label="New" />} actions={creations("")} />}
      </div>
      <div className="side-list">
        <Loaded query={files}>
          {({ files: all, truncated }) => {
            const found = all.filter(({ kind, path }) => kind !== "folder" && path.toLowerCase().includes(search.toLowerCase()));
            const shown = search ? found.toSorted(byKindAndName).slice(0, MOST_FOUND) : unfold(all, isOpen);
            return (
              <>
                {shown.map(line)}
                {shown.length === 0 && <p className="side-note">{search ? "No file has that name." : "The project has no files yet."}</p>}
                {(truncated || (!!search && found.length > MOST_FOUND)) && (
                  <p className="side-note">There are more files than are listed.</p>
                )}
              </>
            );
          }}
        </Loaded>
      </div>
      {menu && <ContextMenu {...menu} actions={actionsOn(menu.entry)} onClose={() => setMenu(undefined)} />}
      {popup}
    </nav>
  );
}
