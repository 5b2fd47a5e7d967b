import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { Project } from "./support/project";
import { servers } from "./support/servers";
import { expect, test } from "./support/test";

const MARKUP = "<img src=x onerror=alert(1)>";

/** Runs the git program, without the machine's settings. */
function git(dir: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" };
  const author = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"];
  return execFileSync("git", [...author, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

function commitAll(project: Project, files: Record<string, string>): void {
  project.write(files);
  git(project.dir, "add", "--all");
  git(project.dir, "commit", "--message", `Change ${Object.keys(files).join(", ")}`);
}

/** Thirty settings, of which some have another value. */
const settings = (changed: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, i) => `limit_${i}: ${changed[i] ?? "unset"}\n`).join("");

const press = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true }).click();

async function confirm(page: Page, name: string): Promise<void> {
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("an editor starts a repository, commits chosen files, discards, and works on a branch", async ({ app, page, project }) => {
  const odd = `notes/a folder with a name that is far too long to show/${MARKUP}.txt`;
  project.write({ "limits.yaml": settings(), [odd]: `${MARKUP}\n`, "old.txt": "old\n", "scratch.txt": "not yet\n" });
  await app.open("/git", "editor");
  await press(page, "Start a repository");
  await app.picture("git-start");
  await confirm(page, "Start");
  await page.getByLabel("Choose scratch.txt").uncheck();
  await page.getByLabel("Commit message").fill(`Start ${MARKUP}\n\nThe first files.`);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByText("0 of 1 chosen")).toBeVisible();
  expect(git(project.dir, "log", "--format=%an <%ae> %s")).toBe(`editor <editor@millrace.invalid> Start ${MARKUP}`);
  expect(git(project.dir, "ls-tree", "-r", "--name-only", "HEAD").split("\n")).toEqual([".gitignore", "limits.yaml", odd, "old.txt"]);
  expect(git(project.dir, "status", "--porcelain")).toBe("?? scratch.txt");

  await page.getByRole("tab", { name: "Branches" }).click();
  await press(page, "New branch");
  await page.getByLabel("Name").fill("feature/limits");
  await confirm(page, "Create");
  expect(git(project.dir, "branch", "--show-current")).toBe("feature/limits");

  project.write({ "limits.yaml": settings({ 20: "500 rows" }), [odd]: "spoilt" });
  rmSync(join(project.dir, "old.txt"));
  await page.getByRole("tab", { name: "Changes 4" }).click();
  const diff = page.getByRole("region", { name: "Differences" });
  await expect(diff.getByRole("deletion")).toHaveText("limit_20: unset");
  await expect(diff.getByRole("insertion")).toHaveText("limit_20: 500 rows");
  await app.picture("git-changes");
  await expect(diff).not.toContainText("limit_3:");
  await press(page, "17 unchanged lines");
  await expect(diff).toContainText("limit_3:");
  await press(page, /onerror/);
  await expect(diff.getByRole("deletion")).toHaveText(MARKUP);
  await press(page, "Discard");
  await app.picture("git-discard");
  await confirm(page, "Discard");
  expect(project.read(odd)).toBe(`${MARKUP}\n`);
  await page.getByLabel("Commit message").fill("Raise a limit");
  await press(page, "Commit 3 files");
  await expect(page.getByRole("heading", { name: "Nothing to commit" })).toBeVisible();
  expect(git(project.dir, "show", "--name-status", "--format=")).toBe("M\tlimits.yaml\nD\told.txt\nA\tscratch.txt");

  await page.getByRole("tab", { name: "History" }).click();
  await expect(page.getByRole("region", { name: "limits.yaml" }).getByRole("insertion")).toHaveText("limit_20: 500 rows");
  await app.picture("git-history");
  await press(page, /^Start/);
  await page.reload();
  await expect(page.getByRole("heading", { name: `Start ${MARKUP}` })).toBeVisible();

  await page.getByRole("tab", { name: "Branches" }).click();
  await press(page, "Switch");
  await app.picture("git-branches");
  await confirm(page, "Switch");
  expect([project.read("limits.yaml"), project.read("old.txt")]).toEqual([settings(), "old\n"]);
});

test("commits go to a host and back, by token and by SSH key, and conflicts are settled", async ({ app, page, project }) => {
  app.expectRefusal(409);
  app.expectRefusal(502);
  const host = servers.git;
  const branch = `work-${randomUUID().slice(0, 8)}`; // all tests share the host's repository
  const isPushed = () =>
    git(host.Dir, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`) === git(project.dir, "rev-parse", "HEAD");
  git(project.dir, "init", "--initial-branch", branch);
  commitAll(project, { ".gitignore": ".millrace/\n", "limits.yaml": settings(), "mine.txt": "base\n", "yours.txt": "base\n" });
  await app.open("/git?tab=remotes", "editor");

  await press(page, "Add a remote");
  await page.getByLabel("URL").fill(host.HTTP);
  await page.getByLabel("Access token").fill("a token that has expired");
  await app.picture("git-token");
  await confirm(page, "Save");
  await press(page, "Push");
  await expect(page.getByRole("alert")).toContainText("refused the login");
  await app.picture("git-refused");
  await press(page, "Edit");
  await expect(page.getByLabel("Access token")).toBeEmpty();
  await page.getByLabel("Access token").fill(host.Token);
  await confirm(page, "Save");
  await press(page, "Push");
  await expect(page.getByText(`Level with origin/${branch}`)).toBeVisible();
  expect(isPushed()).toBe(true);
  expect(project.read(".git/config")).not.toContain(host.Token);

  const clone = new Project();
  try {
    git(clone.dir, "clone", "--branch", branch, host.Dir, ".");
    const pushFromClone = (files: Record<string, string>) => {
      commitAll(clone, files);
      git(clone.dir, "push");
    };
    pushFromClone({ "new.txt": "from the clone\n" });
    await press(page, "Fetch");
    await press(page, "Pull 1");
    await expect(page.getByText("Level with")).toBeVisible();
    expect(project.read("new.txt")).toBe("from the clone\n");

    await press(page, "Edit");
    await page.getByLabel("URL").fill(host.SSH);
    await page.getByLabel("Private key").fill(host.Key);
    await page.getByLabel("Passphrase").fill(host.Passphrase);
    await page.getByLabel("Known hosts").fill(`# as ssh-keyscan prints it\n${host.KnownHost}\n`);
    await app.picture("git-key");
    await confirm(page, "Save");
    pushFromClone({ "limits.yaml": settings({ 1: "theirs", 25: "only theirs" }), "mine.txt": "theirs\n", "yours.txt": `${MARKUP}\n` });
    commitAll(project, { "limits.yaml": settings({ 1: "ours", 12: "only ours" }), "mine.txt": "ours\n", "yours.txt": "ours\n" });
    await press(page, /^Push/);
    await expect(page.getByRole("alert")).toContainText("pull first");
    await expect(page.getByText("1 commit ahead of and 1 commit behind")).toBeVisible();
    await press(page, "Pull 1");

    const added = (side: string) => page.getByRole("region", { name: side }).getByRole("insertion");
    await expect(added("Ours")).toHaveText(["limit_1: ours", "limit_12: only ours"]);
    await expect(added("Theirs")).toHaveText(["limit_1: theirs", "limit_25: only theirs"]);
    await page.getByLabel("Edit the text").check();
    await expect(page.getByText("0 of 3 settled")).toBeVisible();
    await app.picture("git-conflict");
    await page.getByRole("textbox", { name: "Merged text" }).press("ControlOrMeta+Home");
    await page.keyboard.press("ArrowDown");
    for (let line = 0; line < 5; line++) await page.keyboard.press("Shift+ArrowDown");
    await page.keyboard.insertText("limit_1: both\n");
    await press(page, /^mine/);
    await page.getByLabel("Keep ours").check();
    await press(page, /^yours/);
    await expect(added("Theirs")).toHaveText(MARKUP);
    await page.getByLabel("Take theirs").check();
    await app.picture("git-settled");
    await page.getByRole("link", { name: "SQL" }).click();
    await page.getByRole("link", { name: "Git" }).click();

    // Choices that were made for an older commit are shown again before they count.
    pushFromClone({ "new.txt": "later\n" });
    await press(page, "Commit the merge");
    await expect(page.getByRole("alert")).toContainText("New commits have come");
    expect(project.read("new.txt")).toBe("from the clone\n");
    await press(page, "Commit the merge");
    await press(page, "Push 2");
    await expect.poll(isPushed).toBe(true);
    git(clone.dir, "pull", "--ff-only");
    const merged = settings({ 1: "both", 12: "only ours", 25: "only theirs" });
    expect(["limits.yaml", "mine.txt", "yours.txt", "new.txt"].map((file) => clone.read(file))).toEqual([
      merged,
      "ours\n",
      `${MARKUP}\n`,
      "later\n",
    ]);
    expect(git(clone.dir, "log", "--merges", "--format=%an")).toBe("editor");
  } finally {
    await clone.remove();
  }
});
