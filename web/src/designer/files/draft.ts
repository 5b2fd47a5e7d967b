import { FILES, queryClient, refreshFiles } from "../../api/cache";
import { api, call, hasStatus } from "../../api/client";
import { Store } from "../../ui/store";
import { recall, remember } from "../../ui/stored";

/** A file as the disk has it. One that is gone has no version. */
export interface OnDisk {
  text: string;
  version?: string;
}

export interface DraftState {
  /** What the draft started from, or was last saved as. */
  base: OnDisk;
  text: string;
  past: string[];
  future: string[];
  /** What the disk has now, if that is not the base. */
  conflict?: OnDisk;
  /** Rises whenever the text is replaced by the disk's. */
  loads: number;
}

type Unsaved = Pick<DraftState, "base" | "text">;

export const fileKey = (path: string) => [FILES, "file", path];

const MOST_UNDONE = 200;

/**
 * A file with the changes that have not been saved. They are kept in the browser's storage, so that
 * leaving the page loses nothing, and are never written over a version that the user has not seen.
 */
export class Draft extends Store<DraftState> {
  readonly path: string;
  private readonly onKept: (isDirty: boolean, isSafe: boolean) => void;
  private readonly key: string;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(path: string, key: string, disk: OnDisk, onKept: Draft["onKept"]) {
    super({ base: disk, text: disk.text, ...recall<Unsaved>(key), past: [], future: [], loads: 0 });
    this.path = path;
    this.key = key;
    this.onKept = onKept;
  }

  get isDirty(): boolean {
    return this.get().text !== this.get().base.text;
  }

  private get unsaved(): Unsaved | undefined {
    const { base, text } = this.get();
    return this.isDirty ? { base, text } : undefined;
  }

  private update(change: Partial<DraftState>): void {
    const before = JSON.stringify(this.unsaved);
    this.set({ ...this.get(), ...change });
    // What is stored may be another tab's, and newer.
    if (JSON.stringify(this.unsaved) !== before) this.onKept(this.isDirty, remember(this.key, this.unsaved));
  }

  /** Runs work once all that was asked for before has ended, so that each change builds on the last. */
  inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** With `joined`, one undo takes it back together with the change before. */
  change(text: string, joined = false): void {
    const { text: old, past } = this.get();
    if (text !== old) this.update({ text, past: joined ? past : [...past, old].slice(-MOST_UNDONE), future: [] });
  }

  undo(): void {
    const { text, past, future } = this.get();
    const earlier = past.at(-1);
    if (earlier !== undefined) this.update({ text: earlier, past: past.slice(0, -1), future: [text, ...future] });
  }

  redo(): void {
    const { text, past, future } = this.get();
    const [later, ...rest] = future;
    if (later !== undefined) this.update({ text: later, past: [...past, text], future: rest });
  }

  /** Takes note of what the disk has. */
  hear(disk: OnDisk): void {
    const { base, text, loads } = this.get();
    if (disk.version === base.version) {
      this.update({ conflict: undefined });
    } else if (this.isDirty && disk.text !== text) {
      this.update({ conflict: disk });
    } else {
      // An undo would take back someone else's change.
      this.update({ base: disk, text: disk.text, conflict: undefined, past: [], future: [], loads: loads + 1 });
    }
  }

  /** Takes over what another tab has stored, since the two would else write over each other's changes. */
  catchUp(): void {
    const now = this.get();
    const { base, text } = recall<Unsaved>(this.key) ?? { base: now.base, text: now.base.text };
    const history = text !== now.text && { past: [...now.past, now.text].slice(-MOST_UNDONE), future: [] };
    this.set({ ...now, base, text, ...history });
    this.onKept(this.isDirty, true);
    if (this.isDirty) return;
    if (now.conflict) this.hear(now.conflict);
    void queryClient.invalidateQueries({ queryKey: fileKey(this.path) }); // it may have saved
  }

  /** Goes back to what the disk has. An undo brings the draft back. */
  discard(): void {
    const { base, conflict = base, loads } = this.get();
    this.change(conflict.text);
    this.update({ base: conflict, conflict: undefined, loads: loads + 1 });
  }

  /** Lets the next save replace the conflicting version. An undo brings that back. */
  overrule(): void {
    const { conflict, past } = this.get();
    if (conflict) this.update({ base: conflict, conflict: undefined, past: conflict.version ? [...past, conflict.text] : past });
  }

  /** Reports false if the file has changed meanwhile, in which case nothing is written. */
  save(): Promise<boolean> {
    return this.inTurn(async () => {
      const { base, text, conflict } = this.get();
      if (!this.isDirty) return !conflict;
      try {
        const params = { path: { path: this.path }, header: { "If-Match": base.version } };
        const saved = { text, version: (await call(api.PUT("/api/v1/files/{path}", { params, body: { text } }))).version };
        await queryClient.cancelQueries({ queryKey: fileKey(this.path) }); // its answer may be from before the save
        queryClient.setQueryData(fileKey(this.path), saved);
        this.update({ base: saved, conflict: undefined });
        return true;
      } catch (error) {
        if (!hasStatus(error, 412, 428)) throw error;
        await refreshFiles();
        return false;
      }
    });
  }
}
