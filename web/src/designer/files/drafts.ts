import { useQuery } from "@tanstack/react-query";
import { useEffect, useSyncExternalStore } from "react";
import { queryClient } from "../../api/cache";
import { ApiError, api, call, hasStatus } from "../../api/client";
import { useSession } from "../../shell/session";
import { Store } from "../../ui/store";
import { keysFrom, recall, remember, watchKeys } from "../../ui/stored";
import { Draft, fileKey, type OnDisk } from "./draft";
import { isJob } from "./kinds";

/** The drafts of one user in one project. Each outlives its page, and so does what can be undone in it. */
class Drafts {
  readonly unsaved: Store<string[]>;
  private readonly open = new Map<string, Draft>();
  private readonly prefix: string;
  /** Those that the browser's storage had no room for. */
  private readonly atRisk = new Set<string>();

  constructor(prefix: string) {
    this.prefix = prefix;
    this.unsaved = new Store(keysFrom(prefix));
    window.addEventListener("beforeunload", (event) => this.atRisk.size > 0 && event.preventDefault());
    watchKeys(prefix, (path) => {
      const draft = this.open.get(path);
      if (draft) void draft.inTurn(() => draft.catchUp());
      else this.note(path, !!recall(prefix + path), true);
    });
  }

  /** Gives none for a file that is gone, unless it has unsaved changes. */
  of(path: string, disk: OnDisk): Draft | undefined {
    let draft = this.open.get(path);
    if (!disk.version && !draft?.isDirty && !recall(this.prefix + path)) return undefined;
    draft ??= new Draft(path, this.prefix + path, disk, (isDirty, isSafe) => this.note(path, isDirty, isSafe));
    this.open.set(path, draft);
    return draft;
  }

  forget(path: string): void {
    this.open.delete(path);
    remember(this.prefix + path, undefined);
    this.note(path, false, true);
  }

  private note(path: string, isDirty: boolean, isSafe: boolean): void {
    if (isDirty && !isSafe) this.atRisk.add(path);
    else this.atRisk.delete(path);
    const paths = this.unsaved.get();
    if (paths.includes(path) !== isDirty) this.unsaved.set(isDirty ? [...paths, path] : paths.filter((other) => other !== path));
  }
}

const everyones = new Map<string, Drafts>();

export function useDrafts(): Drafts {
  const { me, project } = useSession();
  const prefix = `draft.${JSON.stringify([project.name, me.name])}`;
  const drafts = everyones.get(prefix) ?? new Drafts(prefix);
  everyones.set(prefix, drafts);
  return drafts;
}

/** The paths of the files that have unsaved changes. */
export function useUnsaved(): string[] {
  const { unsaved } = useDrafts();
  return useSyncExternalStore(unsaved.subscribe, unsaved.get);
}

async function read(path: string): Promise<OnDisk> {
  const params = { path: { path } };
  try {
    const { text, base64, version } = await call(api.GET("/api/v1/files/{path}", { params }));
    if (!base64) return { text: text ?? "", version };
    if (!isJob(path)) throw new ApiError(400, `${path} is not text in UTF-8, so it cannot be edited here`);
    const job = await call(api.GET("/api/v1/jobs/{path}", { params })); // which knows other encodings
    return { text: job.text ?? "", version: job.version };
  } catch (error) {
    if (hasStatus(error, 404)) return { text: "" };
    throw error;
  }
}

/** A file's draft, in the shape of a query. It follows the disk. */
export function useDraft(path: string) {
  const drafts = useDrafts();
  useUnsaved(); // a file that is gone lasts as long as its changes
  const { data: disk, error, refetch } = useQuery({ queryKey: fileKey(path), queryFn: () => read(path) });
  const draft = disk && drafts.of(path, disk);
  useEffect(() => {
    if (disk) void draft?.inTurn(() => draft.hear(queryClient.getQueryData<OnDisk>(fileKey(path)) ?? disk));
  }, [draft, disk, path]);
  return { data: draft, error: disk && !draft ? new ApiError(404, `there is no file ${path}`) : error, refetch };
}
