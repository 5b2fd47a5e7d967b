import { readFileSync } from "node:fs";
import type { Locator, Page } from "@playwright/test";
import { Postgres } from "./support/servers";
import { expect, test } from "./support/test";

const MARKUP = "<img src=x onerror=alert(1)>";

const editorOf = (page: Page) => page.getByRole("textbox", { name: "SQL", exact: true });

async function run(page: Page, sql: string): Promise<void> {
  await editorOf(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(sql);
  await page.keyboard.press("ControlOrMeta+Enter");
}

async function savedBy(button: Locator): Promise<string> {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

test("the console completes, runs a selection, and saves a CSV that is safe and repeats no write", async ({ app, page, project }) => {
  app.expectRefusal(400);
  await app.open("/sql", "editor");
  const result = page.getByRole("table", { name: "Result" });
  const download = page.getByRole("button", { name: "Download CSV" });
  await expect(page.getByRole("heading", { name: "The warehouse is empty" })).toBeVisible();
  await app.picture("sql-empty");
  await run(
    page,
    `CREATE SCHEMA shop;
CREATE TABLE shop.notes (id int, "Remark text" text, a_column_with_a_name_that_is_far_too_long decimal(18, 2));
INSERT INTO shop.notes VALUES (-1, '=1+1', 1), (2, '@SUM(A1)', NULL), (3, '${MARKUP}', 2), (4, '+49 30', 3)`,
  );
  await page.getByRole("button", { name: "notes", exact: true }).click();
  await expect(page.getByRole("list", { name: "Columns of notes" })).toContainText("Remark text");

  await editorOf(page).fill("");
  for (const [typed, offered] of [
    ["FROM shop.no", "notes"],
    [" SELECT id, Rem", "Remark text"],
  ] as const) {
    await editorOf(page).pressSequentially(typed);
    await page.getByRole("option", { name: new RegExp(`^${offered}`) }).click();
  }
  await expect(editorOf(page)).toHaveText('FROM shop.notes SELECT id, "Remark text"');
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(result.getByRole("cell", { name: MARKUP })).toBeVisible();
  await app.picture("sql");
  expect(await savedBy(download)).toBe(`\ufeffid,Remark text\n-1,'=1+1\n2,'@SUM(A1)\n3,${MARKUP}\n4,'+49 30\n`);

  const rows = () => project.sql("SELECT count(*) FROM shop.notes");
  await run(page, "INSERT INTO shop.notes (id) VALUES (5);\nSELECT count(*) * 11 AS n FROM shop.notes");
  await expect(result.getByRole("cell", { name: "55" })).toBeVisible();
  await download.click();
  await expect(page.getByRole("dialog")).toContainText("written a second time");
  await app.picture("sql-again");
  await page.getByRole("button", { name: "Cancel", exact: true }).click();
  expect(await rows()).toEqual(["5"]);
  await download.click();
  expect(await savedBy(page.getByRole("button", { name: "Run again and download" }))).toBe("\ufeffn\n66\n");

  await page.reload();
  await editorOf(page).press("ControlOrMeta+End");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(result.getByRole("cell", { name: "66" })).toBeVisible();
  await page.getByRole("button", { name: "notes", exact: true }).hover();
  await page.getByRole("button", { name: "Show rows of shop.notes" }).click();
  await expect(result.getByRole("cell", { name: MARKUP })).toBeVisible();
  expect(await rows()).toEqual(["6"]);

  await run(page, "SELECT nothing FROM shop.notes");
  await expect(page.getByRole("alert")).toContainText('"nothing" not found');
  await app.picture("sql-error");
  await run(page, "FROM range(2000000)");
  await expect(page.getByText("Cut short")).toBeVisible();
  expect((await savedBy(download)).endsWith("\n1048574\n")).toBe(true);
  await expect(page.getByText("The saved file is cut short")).toBeVisible();
  await app.picture("sql-cut");

  await page.getByRole("tab", { name: "Recent queries" }).click();
  await page.getByRole("row", { name: "Remark text" }).first().getByRole("button").click();
  await expect(editorOf(page)).toContainText(/range\(2000000\);\s*FROM shop\.notes/);
  await app.picture("sql-recent");
  await app.open("/sql?tab=recent");
  await expect(page.getByRole("heading", { name: "No recent queries" })).toBeVisible();
  await expect(editorOf(page)).not.toContainText("range");
});

test("a statement outlasts a look at another page, and is cancelled in the warehouse", async ({ app, page, project }) => {
  const warehouse = new Postgres();
  project.write({ "millrace.yaml": `environments: {dev: {}, prod: {warehouse: "${warehouse.url}"}}` });
  await app.open("/sql?env=prod");
  const sleeping = () =>
    warehouse.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()");
  await run(page, "SELECT pg_sleep(3600)");
  await expect.poll(sleeping).toBe("1");
  await page.getByRole("link", { name: "Git" }).click();
  await page.getByRole("link", { name: "SQL" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("heading", { name: "Cancelled" })).toBeVisible();
  await expect.poll(sleeping).toBe("0");
});
