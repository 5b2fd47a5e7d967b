import { existsSync, readFileSync } from "node:fs";
import { servers } from "./support/servers";
import { expect, test } from "./support/test";

const HOSTILE = "<img src=x onerror=alert(1)>";

const { Port, User, Password, Authority, Inbox } = servers.smtp;

const SETTINGS = `name: shop
mail: {host: localhost, port: ${Port}, username: ${User}, password: "${Password}", caFile: ${Authority}, from: millrace@example.com}
alerts: {spacing: 0s}
schedules:
  nightly: {job: jobs/load.orch.yaml, cron: "0 0 2 1 1 ? 2099"}
`;

const LOAD = `type: orchestration
pipeline:
  variables:
    day: {type: NUMBER, defaultValue: 0}
  components:
    Prepare:
      type: sql-executor
      parameters: {sqlScript: "CREATE TABLE days (day INT); CREATE TABLE closed AS SELECT 150 AS day"}
      transitions: {success: [Each day, Wait for the export]}
    Wait for the export:
      type: bash-script
      parameters: {script: sleep 0.5}
    Each day:
      type: loop-iterator
      iterationTarget: "${HOSTILE}"
      parameters: {variableToIterate: day, startingValue: 1, endValue: 200}
    "${HOSTILE}":
      type: sql-executor
      parameters:
        sqlScript: |
          INSERT INTO days
          SELECT CASE WHEN \${day} IN (FROM closed) THEN error('the books are closed') ELSE \${day} END
`;

const script = (text: string) => `type: orchestration
pipeline:
  components:
    Work: {type: bash-script, parameters: {script: "${text}"}}
`;

const mailTo = (address: string) =>
  (existsSync(Inbox) ? readFileSync(Inbox, "utf8") : "")
    .split("\n")
    .filter((line) => line.includes(address))
    .join("\n");

test("a failure is mailed, found through the filters with its error and SQL, and resumed", async ({ app, page, project }) => {
  project.write({ "millrace.yaml": SETTINGS, "jobs/load.orch.yaml": LOAD, "other.orch.yaml": script("exit 3") });
  await expect(project.run("run", "other.orch.yaml")).rejects.toThrow();
  await app.open("/alerts");
  await page.getByRole("button", { name: "Show the channels" }).click();
  await page.getByRole("button", { name: "Choose recipients" }).click();
  await page.getByLabel("Recipients", { exact: true }).fill("night-shift@example.com");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("Test sent")).toBeVisible();
  expect(mailTo("night-shift@")).toMatch(/test/i);
  await app.picture("channels");

  await page.getByRole("link", { name: "Schedules" }).click();
  await page.getByRole("button", { name: "More for nightly" }).click();
  await page.getByRole("menuitem", { name: "Run now" }).click();
  await expect.poll(() => mailTo("night-shift@")).toContain("the books are closed");
  await page.getByRole("link", { name: "Alerts" }).click();
  const alert = page.getByRole("article", { name: "Failure: schedule nightly" });
  await expect(alert.getByRole("link", { name: "Run 2" })).toHaveAttribute("href", "/runs/2");
  await app.picture("alerts");

  await page.getByRole("link", { name: "Runs", exact: true }).click();
  const listed = page.getByRole("table", { name: "Runs" }).getByRole("link");
  await expect(listed).toHaveText(["2", "1"]);
  await page.getByLabel("Status").selectOption("Succeeded");
  await expect(page.getByText("No run matches")).toBeVisible();
  await page.getByLabel("Status").selectOption("Failed");
  await page.getByLabel("Period").selectOption("Last hour");
  await app.picture("runs");
  await page.getByRole("combobox", { name: "Job or sync" }).pressSequentially("load");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\?status=failed&since=1h&job=load$/);
  await page.reload();
  await expect(listed).toHaveText(["2"]);
  await page.getByRole("cell", { name: "the books are closed" }).click();

  // Of 200 passes, the one that failed is selected and in sight.
  await expect(page.getByRole("alert").first()).toContainText("the books are closed");
  const selected = page.getByRole("treeitem", { selected: true });
  await expect(selected).toContainText(`${HOSTILE} day = 150`);
  await expect(selected).toBeInViewport();
  await expect(page.getByLabel("SQL", { exact: true })).toContainText("WHEN 150 IN (FROM closed)");
  await app.picture("run");
  await page.getByRole("tree").press("ArrowUp");
  await expect(page.getByLabel("SQL", { exact: true })).toContainText("WHEN 149 IN");
  await page.getByLabel("Failed only").check();
  await expect(page.getByRole("treeitem")).toHaveText([/^Each day/, /day = 150/]);
  await page.getByLabel("Failed only").uncheck();

  await page.getByRole("tab", { name: "Timeline" }).click();
  await page.getByRole("region", { name: "Slowest steps" }).getByRole("button", { name: "Wait for the export" }).click();
  await expect(selected).toContainText("Wait for the export");
  await page.getByRole("tree").press("Home");
  await page.getByRole("treeitem", { name: "Each day" }).dblclick();
  await expect(page.getByRole("treeitem")).toHaveCount(3);
  const barOf = async (name: string) => {
    const box = await page.getByRole("treeitem", { name }).getByTitle(/^From/).boundingBox();
    return { left: box?.x ?? NaN, right: (box?.x ?? NaN) + (box?.width ?? NaN) };
  };
  // Both branches start after Prepare, and run side by side. A bar is 2 pixels wide at least.
  const [before, one, other] = [await barOf("Prepare"), await barOf("Each day"), await barOf("Wait for the export")];
  expect(Math.min(one.left, other.left)).toBeGreaterThan(before.right - 3);
  expect(Math.max(one.left, other.left)).toBeLessThan(Math.min(one.right, other.right));
  await app.picture("timeline");
  await page.getByRole("treeitem", { name: "Wait for the export" }).click();
  await page.getByRole("button", { name: "Zoom to step" }).click();
  await expect(selected.getByTitle(/^From/)).toHaveAttribute("title", /^From 0 ms/);

  await project.sql("DELETE FROM closed");
  await page.getByRole("button", { name: "Resume from the failed step" }).click();
  await expect(page.getByRole("heading", { name: "#3 load" })).toBeVisible();
  await expect(page.getByRole("treeitem", { name: "Succeeded Each day" })).toBeVisible();
  await expect(page.getByRole("treeitem", { name: "Prepare" })).toContainText("reused");
  expect(await project.sql("SELECT count(*), count(DISTINCT day) FROM days")).toEqual(["200,200"]);
  await app.picture("run-resumed");
  await page.getByRole("link", { name: "Run 2" }).click();
  await expect(page.getByRole("link", { name: "Run 3 Succeeded" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Resume" })).toBeHidden();

  await page.getByRole("link", { name: "Alerts" }).click();
  await page.getByRole("tab", { name: "Cleared" }).click();
  await expect(alert).toContainText("Cleared:");
  await app.picture("alerts-cleared");
  await page.goto(`${app.url}/runs?schedule=nightly&tab=slowest`);
  await app.picture("slowest");
  await page.getByRole("link", { name: "Wait for the export" }).click();
  await expect(selected).toContainText("Wait for the export");
});

test("the history is paged and live, and a run is launched again and cancelled", async ({ app, page, project }) => {
  project.write({
    "quick.orch.yaml": "type: orchestration\npipeline: {components: {Start: {type: start}}}",
    "slow.orch.yaml": script("true"),
  });
  await project.run("run", "slow.orch.yaml");
  await app.open("/runs", "runner");
  const listed = page.getByRole("table", { name: "Runs" }).getByRole("link");
  await expect(listed).toHaveText(["1"]);
  await Promise.all(Array.from({ length: 51 }, () => page.request.post(`${app.url}/api/v1/runs?wait=true`, { data: { job: "quick" } })));
  await expect(listed.first()).toHaveText("52");
  await page.getByRole("button", { name: "Older" }).click();
  await expect(listed).toHaveText(["2", "1"]);
  await page.getByLabel("Period").selectOption("Between…");
  await expect(listed).toHaveCount(50);
  await page.getByLabel("Started before").fill("2001-02-03T04:05");
  await expect(page.getByText("No run matches")).toBeVisible();
  await app.picture("runs-none");

  project.write({ "slow.orch.yaml": script("sleep 600") });
  await page.goto(`${app.url}/runs/1`);
  await page.getByRole("button", { name: "Run again" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.getByRole("treeitem", { name: "Running Work" })).toBeVisible();
  await page.getByRole("button", { name: "Cancel run" }).click();
  await page.getByRole("button", { name: "Stop it" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  expect(JSON.parse(await project.run("history", "53", "--json"))).toMatchObject({ status: "cancelled", launchedBy: "runner" });

  const odd = "100%25 a+b #1 & c.orch.yaml";
  project.write({ [odd]: script("true") });
  await project.run("run", odd);
  await page.goto(`${app.url}/runs/54`);
  await page.getByRole("link", { name: odd }).click();
  await expect(listed).toHaveText(["54"]);

  app.expectRefusal(404);
  await page.goto(`${app.url}/runs/99`);
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
});
