import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import { ADMIN_PASSWORD, Project } from "./project";

export { expect };

/** The designer of one project, in one browser. */
export class App {
  /** The server's, once it is open. */
  url = "";
  readonly page: Page;
  private readonly project: Project;
  private readonly errors: string[] = [];
  private readonly expected: RegExp[] = [];

  constructor(page: Page, project: Project) {
    this.page = page;
    this.project = project;
    page.on("pageerror", (error) => this.errors.push(String(error.stack)));
    page.on("console", (message) => {
      if (message.type() === "error" || message.type() === "warning") this.errors.push(`${message.text()} at ${message.location().url}`);
    });
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(request.url())) this.errors.push(`a request to ${request.url()}`);
    });
  }

  /** Starts the server, unless it runs. */
  async serve(): Promise<void> {
    this.url ||= await this.project.start(["serve", "--listen", "127.0.0.1:0"], /http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  }

  /** Goes to a page as the admin, or as a new user of that name and role. */
  async open(path: string, role: "viewer" | "runner" | "editor" | "admin" = "admin"): Promise<void> {
    await this.serve();
    const signIn = async (username: string) =>
      expect(await this.page.request.post(`${this.url}/api/v1/login`, { data: { username, password: ADMIN_PASSWORD } })).toBeOK();
    await signIn("admin");
    if (role !== "admin") {
      await this.page.request.post(`${this.url}/api/v1/users`, { data: { name: role, role, password: ADMIN_PASSWORD } });
      await signIn(role);
    }
    await this.page.goto(this.url + path);
  }

  /** The browser logs each refused request. This lets those with a status pass, which the test has brought about. */
  expectRefusal(status: number | "no server"): void {
    this.expected.push(status === "no server" ? /net::ERR_/ : new RegExp(`responded with a status of ${status} `));
  }

  unexpectedErrors(): string[] {
    return this.errors.filter((error) => !this.expected.some((pattern) => pattern.test(error)));
  }

  /** If MILLRACE_TEST_PICTURES names a folder, pictures the page there: large and light, small and dark. */
  async picture(name: string): Promise<void> {
    const folder = process.env.MILLRACE_TEST_PICTURES;
    if (!folder) return;
    mkdirSync(folder, { recursive: true });
    for (const [width, height, colorScheme] of [
      [1280, 720, "dark"],
      [1440, 900, "light"],
    ] as const) {
      await this.page.setViewportSize({ width, height });
      await this.page.emulateMedia({ colorScheme });
      await this.page.waitForTimeout(300);
      await this.page.screenshot({ path: join(folder, `${name}-${width}.png`) });
    }
  }
}

/** Takes the designer from a folder that Vite has built, which spares linking the program after each edit. */
async function substituteBundle(context: BrowserContext, folder: string): Promise<void> {
  await context.route(
    ({ pathname }) => !pathname.startsWith("/api/") && (!pathname.startsWith("/assets/") || existsSync(join(folder, pathname))),
    async (route) => {
      const { pathname } = new URL(route.request().url());
      if (pathname.startsWith("/assets/")) return route.fulfill({ path: join(folder, pathname) });
      const policy = (await route.fetch()).headers()["content-security-policy"] ?? "";
      return route.fulfill({ path: join(folder, "index.html"), headers: { "content-security-policy": policy } });
    },
  );
}

/** Each test has an empty project, and fails if the browser logs an error or reaches for another host. */
export const test = base.extend<{ project: Project; app: App }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  project: async ({}, run, info) => {
    const project = new Project();
    await run(project);
    if (info.status !== "passed") await info.attach("server", { body: project.output.slice(-4000) });
    await project.remove();
  },
  app: async ({ page, project }, run) => {
    if (process.env.MILLRACE_TEST_BUNDLE) await substituteBundle(page.context(), process.env.MILLRACE_TEST_BUNDLE);
    const app = new App(page, project);
    await run(app);
    expect(app.unexpectedErrors()).toEqual([]);
  },
});
