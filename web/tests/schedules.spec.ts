import { expect, test } from "./support/test";

const HOSTILE = "<img src=x onerror=alert(1)>";

const SETTINGS = `# The shop
name: shop
environments:
  dev: {warehouse: "duckdb:dev.duckdb"}
  prod: {warehouse: "duckdb:prod.duckdb"}
schedules:
  # Finance asked for this one
  month-end:
    job: jobs/visit.orch.yaml
    cron: "0 15 10 L * ?" # the last day
    environment: prod
    alerts: {staleness: 40d, ignore: [rejects]}
`;

const VISIT = `type: orchestration
pipeline:
  variables:
    region: eu
    key: {visibility: PRIVATE, defaultValue: x}
    shops: {type: GRID, columns: {code: TEXT, size: NUMBER}, defaultValue: [[north, 3]]}
  components:
    Visit:
      type: sql-executor
      parameters:
        sqlScript: CREATE OR REPLACE TABLE visits AS SELECT '\${region}' AS region, '\${shops.code.join("+")}' AS shops
`;

test("a schedule is made, run, paused, changed beside another's change, and deleted", async ({ app, page, project }) => {
  project.write({ "millrace.yaml": SETTINGS, "jobs/visit.orch.yaml": VISIT });
  await app.open("/schedules");
  await expect(page.getByRole("heading", { name: "No schedules in dev" })).toBeVisible();
  await page.getByRole("button", { name: "New schedule" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Job or sync").selectOption("jobs/visit.orch.yaml");
  await expect(dialog.getByLabel("Name")).toHaveValue("visit");

  app.expectRefusal(400);
  await dialog.getByLabel("Repeat").selectOption("By cron");
  await dialog.getByLabel("Cron", { exact: true }).fill("61 2 * * *");
  await expect(dialog.getByRole("status", { name: "Next times" })).toContainText("The cron is wrong");
  await dialog.getByLabel("Repeat").selectOption("Weekly");
  await dialog.getByLabel("At", { exact: true }).fill("06:30");
  await dialog.getByLabel("Time zone").pressSequentially("Tokyo");
  await page.getByRole("option", { name: "Asia/Tokyo" }).click();
  await dialog.getByLabel("Thu").check();
  // Monday and Thursday at 06:30 in Tokyo.
  const due = async () => new Date((await dialog.locator("time").first().getAttribute("datetime")) ?? "").toUTCString();
  await expect.poll(due).toMatch(/^(Sun|Wed), .* 21:30:00/);

  await dialog.getByRole("button", { name: "Set a variable" }).click();
  await expect(page.getByRole("menuitem")).toHaveText(["region", "shops"]);
  await page.getByRole("menuitem", { name: "region" }).click();
  await dialog.getByRole("textbox", { name: "region" }).fill(HOSTILE);
  await dialog.getByRole("button", { name: "Set a variable" }).click();
  await page.getByRole("menuitem", { name: "shops" }).click();
  await dialog.getByRole("button", { name: "Add a row" }).click();
  await dialog.getByLabel("code 2").click();
  await page.keyboard.type("south");
  await page.keyboard.press("Tab");
  await page.keyboard.type("5");
  await app.picture("schedule-new");
  await dialog.getByText("Overlaps and retries").click();
  await dialog.getByLabel("Overlap", { exact: true }).selectOption("Let one run wait");
  await dialog.getByLabel("Retries", { exact: true }).fill("2");
  await page.keyboard.press("Enter");
  await expect(dialog).toBeHidden();
  expect(project.read("millrace.yaml").slice(0, SETTINGS.length)).toBe(SETTINGS);
  for (const line of [/cron: "?30 6 \* \* MON,THU/, /timeZone: "?Asia\/Tokyo/, /overlap: "?queue/, /retries: 2/]) {
    expect(project.read("millrace.yaml")).toMatch(line);
  }

  const row = page.getByRole("row", { name: /^visit/ });
  await expect(row).toContainText("Mon, Thu at 06:30 Asia/Tokyo");
  await row.getByRole("button", { name: "More for visit" }).click();
  await page.getByRole("menuitem", { name: "Run now" }).click();
  await expect(page.getByRole("treeitem", { name: "Succeeded Visit" })).toBeVisible();
  expect(await project.sql("FROM visits")).toEqual([`${HOSTILE},north+south`]);

  // The canvas shows the job's schedules before it offers another. This one is now left to the clock.
  await project.sql("DELETE FROM visits");
  await page.getByRole("link", { name: "Show on the canvas" }).click();
  await page.getByRole("button", { name: "Schedule", exact: true }).click();
  await expect(dialog.getByRole("row")).toHaveText([/Environment/, /^month-end/, /^visit/]);
  await dialog.getByRole("button", { name: "Edit visit" }).click();
  await expect(dialog.getByLabel("Thu")).toBeChecked();
  await dialog.getByLabel("Repeat").selectOption("At an interval");
  await dialog.getByLabel("Unit").selectOption("seconds");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect.poll(() => project.sql("FROM visits")).toEqual([`${HOSTILE},north+south`]);
  expect(project.read("millrace.yaml")).not.toContain("Tokyo");
  await page.getByRole("link", { name: "Schedules" }).click();
  await row.getByRole("button", { name: "Pause visit" }).click();
  await expect(row).toContainText("Paused");
  expect(await project.run("schedules")).toMatch(/visit .*paused/);

  await page.getByRole("button", { name: "Show 1 schedule" }).click();
  await app.picture("schedules");
  await page.getByRole("button", { name: "More for month-end" }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await dialog.getByLabel("Enabled").uncheck();
  const theirs = project.read("millrace.yaml").replace("0 15 10", "0 45 10");
  project.write({ "millrace.yaml": theirs });
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText("nothing was saved");
  expect(project.read("millrace.yaml")).toBe(theirs);
  await dialog.getByRole("button", { name: "Load theirs" }).click();
  await dialog.getByText("Alerts", { exact: true }).click();
  await dialog.getByLabel("Failure").uncheck();
  await app.picture("schedule-edit");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toBeHidden();
  expect(project.read("millrace.yaml").replaceAll('"failure"', "failure")).toBe(theirs.replace("[rejects]", "[rejects, failure]"));

  // Keeping one's own change does not undo another's in a different field.
  await row.getByRole("button", { name: "More for visit" }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await dialog.getByLabel("Unit").selectOption("days");
  project.write({ "millrace.yaml": project.read("millrace.yaml").replace("retries: 2", "retries: 4") });
  await dialog.getByRole("button", { name: "Keep mine" }).click();
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toBeHidden();
  for (const line of [/every: "?1d/, /retries: 4/]) expect(project.read("millrace.yaml")).toMatch(line);

  await row.getByRole("button", { name: "More for visit" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(dialog).toBeHidden();
  expect(project.read("millrace.yaml")).toMatch(/^# The shop\n.*# Finance asked.*# the last day\n.*failure"?\]\}\n$/s);
});
