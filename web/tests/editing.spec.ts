import { Canvas } from "./support/canvas";
import { ADMIN_PASSWORD } from "./support/project";
import { expect, test } from "./support/test";

const PATH = "odd #1/50% done?.orch.yaml";
const ADDRESS = `/design/${PATH.split("/").map(encodeURIComponent).join("/")}`;

const JOB = `# Why this job exists.
type: "orchestration"
pipeline:
  components:
    Start:
      type: "start"
      transitions:
        unconditional:
        - "Load"
    Load:   # the slow part
      type: "sql-executor"
      transitions:
        success:
        - "Strange"
      parameters:
        sqlScript: "SELECT 'hunter2' AS password"
    Strange:
      type: "jira-query"
      parameters:
        whatever: [1, {a: b}]   # kept
design:
  components:
    Start:
      position:
        x: 0
        y: 0
    Load:
      position:
        x: 160
        y: 0
      tempMetlId: 2
    Strange:
      position:
        x: 320
        y: 0
  notes:
    "1":
      position: {x: 0, y: -160}
      size: {height: 90, width: 300}
      content: "**Bold** <img src=x onerror=alert(1)> ![a picture](https://example.com/a.png)"
`;

test("the file is the only truth", async ({ app, page, project }) => {
  project.write({ [PATH]: JOB });
  const canvas = new Canvas(page);
  await app.open(ADDRESS);
  await expect(page.getByText("<img src=x onerror=alert(1)> a picture")).toBeVisible();
  await canvas.expectState("Strange", "invalid");

  await canvas.drag(await canvas.beside("Load"), await canvas.beside("Load", 4, 96));
  await canvas.save();
  const moved = JOB.replace("x: 160\n        y: 0", "x: 160\n        y: 96");
  expect(project.read(PATH)).toBe(moved);

  const renamed = moved.replaceAll("Strange", "Stranger");
  project.write({ [PATH]: renamed });
  await canvas.select("Stranger");
  await app.picture("design-unknown");

  // Unsaved changes outlast a reload, and a change on the disk.
  await canvas.select("Load");
  await canvas.rename("Mine");
  await page.reload();
  await expect(canvas.node("Mine")).toBeVisible();
  const theirs = renamed.replace("Why this", "Why their");
  project.write({ [PATH]: theirs });
  await expect(page.getByText("This file was changed on the disk")).toBeVisible();
  app.expectRefusal(412);
  await canvas.button("Save").click();
  await expect(page.getByText("Not saved")).toBeVisible();
  expect(project.read(PATH)).toBe(theirs);
  await canvas.button("Compare").click();
  await app.picture("design-conflict");
  await canvas.button("Keep both").click();
  await expect(canvas.node("Load")).toBeVisible();
  expect(project.read(PATH)).toBe(theirs);
  expect(project.read("odd #1/50% done?-mine.orch.yaml")).toContain("Mine: # the slow part");

  // A text that is no job opens as text.
  app.expectRefusal(400);
  project.write({ [PATH]: "pipeline: [" });
  await expect(page.getByRole("alert")).toContainText("orch.yaml");
  await app.picture("design-broken");
  await page.getByRole("textbox", { name: PATH }).fill("pipeline: {components: {Mended: {type: start}}}");
  await canvas.button("Show the canvas").click();
  await canvas.expectState("Mended", "valid");
  await canvas.save();
  expect(project.read(PATH)).toBe("pipeline: {components: {Mended: {type: start}}}");
});

test("no edit is lost, and none is made by looking", async ({ app, page, project }) => {
  project.write({
    "bad.orch.yaml": "pipeline: {components: {Blank: {type: sql-executor}}}",
    "a.orch.yaml": `pipeline:
  components:
    Start: {type: start, transitions: {unconditional: [Old]}}
    Old: {type: sql-executor, parameters: {sqlScript: SELECT 1}, transitions: {success: [Again]}}
    Again: {type: retry, iterationTarget: Call, transitions: {success: [Last]}}
    Call: {type: run-orchestration, parameters: {orchestrationJob: bad.orch.yaml, setScalarVariables: []}}
    Last: {type: run-orchestration, parameters: {orchestrationJob: bad.orch.yaml}}
`,
  });
  const canvas = new Canvas(page);
  const { properties } = canvas;
  await app.open("/design/a.orch.yaml");
  await canvas.expectState("Call", "invalid");
  await canvas.expectState("Last", "invalid");
  await canvas.select("Call");
  await properties.getByLabel("Set scalar variables").click();
  await canvas.apply();
  await canvas.select("Old");
  await properties.getByLabel("Skip this step").click();
  await canvas.expectState("Old", "unknown");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(page.getByText("Unsaved", { exact: true })).toBeHidden();

  // A box selects the links too.
  await page.keyboard.down("Shift");
  await canvas.drag(await canvas.beside("Call", -50, 100), await canvas.beside("Call", 40, -40));
  await page.keyboard.up("Shift");
  await page.locator(".react-flow__nodesselection-rect").click({ button: "right" });
  await expect(page.getByRole("menuitem", { name: "Copy" })).toBeVisible();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await expect(canvas.link("Old to Call on success")).toBeAttached();

  // The server is away during a renaming, and the typing goes on across its return.
  app.expectRefusal("no server");
  await page.route("**/draft", (route) => route.abort());
  await canvas.select("Old");
  await canvas.set("Name", "New");
  await expect(page.getByText("your change is made when it is back")).toBeVisible();
  await canvas.set("Timeout", "90");
  await properties.getByLabel("SQL script", { exact: true }).fill("SELECT 2");
  await page.unroute("**/draft");
  await expect(canvas.node("New")).toBeVisible();
  await page.keyboard.type("3");

  app.expectRefusal(401);
  await page.context().clearCookies();
  await page.keyboard.press("Tab");
  await page.getByLabel("User name").fill("admin");
  await page.getByLabel("Password").fill(ADMIN_PASSWORD);
  await page.keyboard.press("Enter");

  const other = new Canvas(await page.context().newPage());
  await other.page.goto(page.url());
  await other.select("New");
  await expect(other.properties.getByLabel("SQL script", { exact: true })).toHaveText("SELECT 23");
  await other.rename("Newer");
  await other.page.close();
  await expect(canvas.node("Newer")).toBeVisible();
  await canvas.save();
  expect(project.read("a.orch.yaml")).toMatch(/Newer: .*SELECT 23.*timeout: "?90/);
});

test("borders follow validation, through undo, copies and a change of environment", async ({ app, page, project }) => {
  project.write({
    "millrace.yaml": "environments: {dev: {warehouse: 'duckdb:dev.duckdb'}, prod: {warehouse: 'duckdb:prod.duckdb'}}",
    "a.tran.yaml": `pipeline:
  components:
    Left: {type: table-input, parameters: {targetTable: t}}
    Right: {type: table-input, parameters: {targetTable: t}}
    Both:
      type: sql
      sources: [Left, Right]
      parameters: {query: "SELECT * FROM $T{Left} UNION ALL SELECT * FROM $T{Right}"}
`,
  });
  await project.sql("CREATE TABLE t AS SELECT 1 AS n");
  await project.sql("CREATE TABLE other AS SELECT 1 AS n", "--env", "prod");
  const canvas = new Canvas(page);
  const revalidate = async () => {
    await page.locator(".react-flow__pane").click({ button: "right", position: { x: 60, y: 20 } });
    await app.picture("design-menu");
    await page.getByRole("menuitem", { name: "Revalidate" }).click();
  };
  await app.open("/design/a.tran.yaml");
  await canvas.expectState("Both", "valid");

  // The answer is held back, to see the state before it.
  let answer = () => {};
  const held = new Promise<void>((resolve) => {
    answer = resolve;
  });
  await page.route("**/validate", (route) => held.then(() => route.continue()));
  await canvas.select("Left");
  await canvas.set("Table", "missing");
  await canvas.expectState("Left", "pending");
  await canvas.expectState("Right", "valid");
  answer();
  await canvas.expectState("Left", "invalid");
  await canvas.expectState("Both", "unknown");
  await canvas.button("Undo").click();
  await canvas.expectState("Right", "unknown");
  await expect(canvas.properties.getByLabel("Table")).toHaveValue("t");
  await revalidate();
  await canvas.expectState("Both", "valid");
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await canvas.expectState("Right", "unknown");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(page.getByText("Unsaved", { exact: true })).toBeHidden();

  await revalidate();
  await canvas.expectState("Left", "valid");
  await page.getByLabel("Environment").selectOption("prod");
  await canvas.expectState("Left", "unknown");
  await revalidate();
  await canvas.expectState("Left", "invalid");
  await canvas.details.getByRole("tab", { name: "Problems" }).click();
  await app.picture("design-problems");
  await page.getByLabel("Environment").selectOption("dev");

  await page.keyboard.down("Shift");
  await canvas.drag(await canvas.beside("Left", -60, -45), await canvas.beside("Both", 60, 100));
  await page.keyboard.up("Shift");
  await expect(canvas.properties).toContainText("3 things selected");
  await page.keyboard.press("ControlOrMeta+c");
  await page.keyboard.press("ControlOrMeta+v");
  await canvas.expectState("Both 2", "valid");
  await page.keyboard.press("n");
  await expect(canvas.properties.getByLabel("Text")).toBeFocused();
  await page.keyboard.type("A copy");
  await canvas.save();
  await expect.poll(() => project.read("a.tran.yaml")).toContain("A copy");
  expect(project.read("a.tran.yaml")).toContain("SELECT * FROM $T{Left 2} UNION ALL SELECT * FROM $T{Right 2}");
});

test("a runner sees a job without its secrets, and can run it but not change it", async ({ app, page, project }) => {
  project.write({ "a.orch.yaml": "pipeline: {components: {Say: {type: bash-script, parameters: {script: echo hunter2 >/dev/null}}}}" });
  const canvas = new Canvas(page);
  await app.open("/design/a.orch.yaml", "runner");
  await canvas.select("Say");
  await expect(canvas.properties.getByLabel("Name")).toBeDisabled();
  await expect(canvas.properties.getByLabel("Script", { exact: true })).toHaveText("***");
  await expect(canvas.button("Save")).toHaveCount(0);
  await canvas.button("Run").click();
  await expect(canvas.node("Say")).toHaveAttribute("data-status", "success");
});

test("files are made, tested, moved and deleted, and an environment gets a variable", async ({ app, page, project }) => {
  project.write({
    "millrace.yaml": "environments:\n  dev: {warehouse: 'duckdb:dev.duckdb'} # ours\n",
    "my_job.tran.yaml": `pipeline:
  components:
    In: {type: table-input, parameters: {schema: raw, targetTable: orders}}
    Paid: {type: filter, sources: [In], parameters: {filterConditions: [[status, Is, Equal to, "\${wanted}"]]}}
    Out: {type: rewrite-table, sources: [Paid], parameters: {schema: mart, targetTable: paid_orders}}
`,
  });
  const { button, dialog } = new Canvas(page);
  await app.open("/settings/variables");
  await button("New variable").click();
  await dialog.getByLabel("Name").fill("wanted");
  await dialog.getByLabel("Value").fill("paid");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "wanted TEXT paid" })).toBeVisible();
  await app.picture("variables");
  expect(project.read("millrace.yaml")).toContain("# ours");

  await page.getByRole("link", { name: "Design" }).click();
  await button("New").click();
  await page.getByRole("menuitem", { name: "New test" }).click();
  await dialog.getByLabel("Name").fill("paid");
  await page.keyboard.press("Enter");
  await button("Run the tests").click();
  await expect(page.getByRole("row", { name: "Succeeded paid" })).toBeVisible();
  await app.picture("design-test");

  app.expectRefusal(404); // the open file may be seen to go before the page has left it
  const choose = async (action: string) => {
    await page.getByRole("link", { name: "paid.test.yaml" }).click({ button: "right" });
    await page.getByRole("menuitem", { name: action }).click();
  };
  await choose("Rename or move");
  await dialog.getByLabel("New path").fill("tests/paid.test.yaml");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/tests\/paid/);
  await expect(dialog).toBeHidden();
  expect(project.read("tests/paid.test.yaml")).toContain("my_job");
  await choose("Delete");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect.poll(() => project.read("tests/paid.test.yaml")).toBe("");
});
