import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";

/** What e2e/browser has built and started. All tests share them. */
interface Servers {
  binary: string;
  postgres: { url: string; psql: string };
  smtp: { Port: number; User: string; Password: string; Authority: string; Inbox: string };
  git: { Dir: string; HTTP: string; Token: string; SSH: string; Key: string; Passphrase: string; KnownHost: string };
}

const given = process.env.MILLRACE_TEST_SERVERS;
if (!given) throw new Error("these tests need servers; run them by scripts/test ./e2e/browser");

export const servers = JSON.parse(given) as Servers;

/** A new database on a real PostgreSQL, read and written by psql. */
export class Postgres {
  readonly url = new URL(servers.postgres.url);

  constructor() {
    const name = `test_${randomUUID().slice(0, 8)}`;
    this.sql(`CREATE DATABASE ${name}`);
    this.url.pathname = name;
  }

  /** Gives a line for each row, with | between the values. */
  sql(statements: string): string {
    return execFileSync(servers.postgres.psql, ["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, this.url.href], {
      encoding: "utf8",
    }).trim();
  }
}
