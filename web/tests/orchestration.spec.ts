import { Canvas } from "./support/canvas";
import { expect, test } from "./support/test";

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: jobs have ${...} of their own

test("an orchestration is built with a failure branch, fails, and is resumed", async ({ app, page, project }) => {
  await project.sql("CREATE TABLE log (entry text)");
  const canvas = new Canvas(page);
  const { properties, details, dialog } = canvas;
  await app.open("/");
  await canvas.button("New").click();
  await page.getByRole("menuitem", { name: "New orchestration" }).click();
  await dialog.getByLabel("Name").fill("nightly");
  await page.keyboard.press("Enter");
  await canvas.button("New variable").click();
  await dialog.getByLabel("Name").fill("loaded");
  await dialog.getByLabel("Type").selectOption("Number");
  await canvas.apply();

  await canvas.drag(await canvas.beside("Start", 150, 150), await canvas.beside("Start", -170, 0));
  await canvas.drop("SQL Script", await canvas.beside("Start", 140));
  await canvas.rename("First");
  await canvas.set("SQL script", "INSERT INTO log VALUES ('first')");
  await canvas.drop("SQL Script", await canvas.beside("First", 160));
  await canvas.rename("Load");
  await canvas.set("SQL script", "INSERT INTO log SELECT * FROM arrivals");
  await details.getByRole("tab", { name: "Export" }).click();
  await details.getByLabel("Update scalar variables").click();
  await canvas.button("Add a row").click();
  await canvas.pick(dialog.getByLabel("Variable 1"), "loaded");
  await canvas.pick(dialog.getByLabel("Value 1"), "${sysvar.thisComponent.rowCount}");
  await canvas.apply();
  await app.picture("design-export");
  await canvas.type("SQL Script");
  await canvas.rename("Count");
  await properties.getByLabel("SQL script", { exact: true }).click();
  await page.keyboard.type("INSERT INTO log VALUES ('loaded ${load");
  await page.getByRole("option", { name: "loaded" }).click();
  await page.keyboard.press("Tab");

  await canvas.drop("SQL Script", await canvas.beside("Load", 100, 170));
  await canvas.rename("Report");
  await canvas.expectState("Report", "invalid");
  await expect(properties).toContainText("no transition leads here");
  await canvas.set("SQL script", "INSERT INTO log VALUES ('failed')");
  await canvas.connect("Load", "failure", "Report");
  await canvas.expectState("Report", "valid");
  await canvas.drop("End Failure", await canvas.beside("Report", 130));
  await expect(canvas.link("Load to Report on failure")).toBeAttached();

  await canvas.button("Run").click();
  await expect(canvas.node("Load")).toHaveAttribute("data-status", "failed");
  await expect(canvas.node("Report")).toContainText("1 row");
  await expect(canvas.button("Resume")).toBeVisible();
  await expect(canvas.node("Count")).not.toHaveAttribute("data-status");
  await canvas.select("Load");
  await app.picture("design-failed");
  expect(project.read("nightly.orch.yaml")).toMatch(/success:\s+- "?Count"?\s+failure:\s+- "?Report"?/);

  await project.sql("CREATE TABLE arrivals AS VALUES ('a'), ('b')");
  await canvas.button("Resume").click();
  await expect(canvas.node("Count")).toHaveAttribute("data-status", "success");
  await expect(canvas.node("Load")).toContainText("2 rows");
  expect(await project.sql("SELECT entry FROM log ORDER BY rowid")).toEqual(["first", "failed", "a", "b", "loaded 2"]);
});

test("iterators and retries wrap a step, If branches, a shared job is called, and a run is cancelled", async ({ app, page, project }) => {
  await project.sql("CREATE TABLE log (entry text)");
  project.write({
    ".matillion/shared-pipelines.yaml":
      "pipelines: [{id: note, displayName: Write a note, pipeline: note.orch.yaml, parameters: {text: {required: true}}}]",
    "note.orch.yaml": `pipeline: {variables: {text: ""}, components: {Write: {type: sql-executor, parameters: {sqlScript: "INSERT INTO log VALUES ('\${text}')"}}}}`,
    "main.orch.yaml": `pipeline:
  variables: {shop: ""}
  components:
    Start: {type: start, transitions: {unconditional: [Check]}}
    Check: {type: if, parameters: {condition1: "shop != 'none'"}, transitions: {"false": [Wait]}}
    Wait: {type: bash-script, parameters: {script: sleep 600}}
`,
  });
  const canvas = new Canvas(page);
  const { properties, dialog } = canvas;
  await app.open("/design/main.orch.yaml");
  await canvas.button("New variable").click();
  await dialog.getByLabel("Name").fill("shops");
  await dialog.getByLabel("Type").selectOption("Grid");
  await canvas.button("Add a row").click();
  await page.keyboard.type("code");
  for (const code of ["north", "O'Brien"]) {
    await canvas.button("Add a row").last().click();
    await page.keyboard.type(code);
  }
  await app.picture("design-variable");
  await canvas.apply();

  await canvas.select("Check");
  await canvas.type("Write a note");
  await expect(canvas.link("Check to Write a note on true")).toBeAttached();
  await properties.getByLabel("Set scalar variables").click();
  await dialog.getByLabel("Value 1").fill("${sh");
  await page.getByRole("option", { name: "${shop}" }).click();
  await canvas.apply();
  await canvas.drop("Retry", await canvas.beside("Write a note"));
  await canvas.set("Number of retries", "2");
  await canvas.type("Grid Iterator");
  await canvas.pick(properties.getByLabel("Grid variable"), "shops");
  await properties.getByLabel("Grid iterator variable mapping").click();
  await canvas.button("Add all columns").click();
  await canvas.pick(dialog.getByLabel("Variable 1"), "shop");
  await canvas.apply();
  await canvas.expectState("Grid Iterator", "valid");
  await canvas.button("Lay out").click();
  await canvas.button("Run").click();
  await expect(canvas.node("Write a note")).toContainText("2× 2 rows");
  await app.picture("design-wrapped");
  expect(await project.sql("SELECT entry FROM log ORDER BY rowid")).toEqual(["north", "O'Brien"]);
  const [outer, inner] = [await canvas.node("Grid Iterator").boundingBox(), await canvas.node("Write a note").boundingBox()];
  expect(outer && inner && outer.x < inner.x && outer.y < inner.y && outer.x + outer.width > inner.x + inner.width).toBe(true);

  await canvas.button("More").click();
  await page.getByRole("menuitem", { name: "Run with variables" }).click();
  await dialog.getByLabel("shop", { exact: true }).fill("none");
  await dialog.getByRole("button", { name: "Run", exact: true }).click();
  await expect(canvas.node("Wait")).toHaveAttribute("data-status", "running");
  await canvas.button("Cancel").click();
  await expect(canvas.node("Wait")).not.toHaveAttribute("data-status", "running");
  await expect.poll(async () => JSON.parse(await project.run("history", "--json")).runs[0].status).toBe("cancelled");

  await canvas.select("Grid Iterator");
  await page.keyboard.press("Delete");
  await expect(canvas.link("Check to Retry on true")).toBeAttached();
  await canvas.node("Write a note").dblclick();
  await expect(canvas.node("Write")).toBeVisible();
});

// biome-ignore-end lint/suspicious/noTemplateCurlyInString: as above
