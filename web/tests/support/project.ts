import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { servers } from "./servers";

export const ADMIN_PASSWORD = "password-of-the-admin";

/** A project's folder, and the program run in it. */
export class Project {
  readonly dir = mkdtempSync(join(tmpdir(), "millrace-browser-"));
  /** All that the started processes have printed. */
  output = "";
  private readonly processes: ChildProcess[] = [];
  private readonly options = { cwd: this.dir, env: { ...process.env, MILLRACE_ADMIN_PASSWORD: ADMIN_PASSWORD } };

  write(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      // In one step, or a server could read the file while it is empty.
      writeFileSync(`${this.dir}.part`, text);
      renameSync(`${this.dir}.part`, join(this.dir, path));
    }
  }

  /** Gives "" for a file that is not there. */
  read(path: string): string {
    return existsSync(join(this.dir, path)) ? readFileSync(join(this.dir, path), "utf8") : "";
  }

  /** Runs a command that is to succeed, and gives its standard output. */
  async run(...args: string[]): Promise<string> {
    return (await promisify(execFile)(servers.binary, args, this.options)).stdout;
  }

  /** Gives the warehouse's answer as lines of CSV, without the header. */
  async sql(query: string, ...flags: string[]): Promise<string[]> {
    return (await this.run("sql", "--format", "csv", ...flags, query)).trim().split(/\r?\n/).slice(1);
  }

  /** Starts a command that lasts as long as the test, and waits until it prints what the pattern matches. */
  start(args: string[], awaited: RegExp): Promise<string> {
    const child = spawn(servers.binary, args, this.options);
    this.processes.push(child);
    let printed = "";
    return new Promise((resolve, reject) => {
      const hear = (chunk: Buffer) => {
        printed += chunk;
        this.output += chunk;
        const found = awaited.exec(printed);
        if (found) resolve(found[0]);
      };
      child.stdout.on("data", hear);
      child.stderr.on("data", hear);
      child.on("close", () => reject(new Error(`millrace ${args.join(" ")} has ended:\n${printed}`)));
    });
  }

  /** Kills what was started. */
  async stop(): Promise<void> {
    for (const child of this.processes.splice(0)) {
      if (child.kill("SIGKILL")) await once(child, "exit");
    }
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
