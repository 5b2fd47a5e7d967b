import { File, FlaskConical, Folder, type LucideIcon, RefreshCw, Waypoints, Workflow } from "lucide-react";
import type { Api } from "../../api/client";
import type { Language } from "../../ui/editor/CodeEditor";

export type FileKind = Api<"FileEntry">["kind"];

export const KINDS: Record<FileKind, { title: string; icon: LucideIcon; ending: string }> = {
  orchestration: { title: "orchestration", icon: Workflow, ending: ".orch.yaml" },
  transformation: { title: "transformation", icon: Waypoints, ending: ".tran.yaml" },
  sync: { title: "sync", icon: RefreshCw, ending: ".sync.yaml" },
  test: { title: "test", icon: FlaskConical, ending: ".test.yaml" },
  file: { title: "file", icon: File, ending: "" },
  folder: { title: "folder", icon: Folder, ending: "" },
};

export const kindOf = (path: string): FileKind =>
  (["orchestration", "transformation", "sync", "test"] as const).find((kind) => path.endsWith(KINDS[kind].ending)) ?? "file";

export const isJob = (path: string): boolean => ["orchestration", "transformation"].includes(kindOf(path));

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const languageOf = (path: string): Language =>
  /\.ya?ml$/.test(path) ? "yaml" : path.endsWith(".sql") ? "sql" : path.endsWith(".py") ? "python" : "text";
