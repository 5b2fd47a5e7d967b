import type { Page } from "@playwright/test";
import type { Project } from "./support/project";
import { Postgres } from "./support/servers";
import { expect, test } from "./support/test";

const HOSTILE = "<img src=x onerror=alert(1)>";

/** A file's text without the quotes that YAML may or may not have. */
const plain = (project: Project, path: string) => project.read(path).replaceAll('"', "");

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

/** The warehouse's rows, or the error while it lacks the table. */
const rowsOf = (project: Project, query: string) => expect.poll(() => project.sql(query).catch(String));

test("a cdc sync is built from the connection on, and follows its source", async ({ app, page, project }) => {
  const db = new Postgres();
  const database = db.url.pathname.slice(1);
  const [user, password] = [`owner_${database}`, "p@ss/word of the shop"];
  db.sql(`CREATE ROLE ${user} LOGIN PASSWORD '${password}'; ALTER DATABASE ${database} OWNER TO ${user}; SET ROLE ${user};
    CREATE TABLE customers (id int PRIMARY KEY, name text); INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bo');
    CREATE TABLE events (id int PRIMARY KEY, at timestamptz); INSERT INTO events VALUES (1, now());
    CREATE TABLE "${HOSTILE}" (id int PRIMARY KEY); CREATE TABLE scratch (id int); CREATE VIEW names AS SELECT name FROM customers`);
  project.write({ "millrace.yaml": "alerts: {sampleEvery: 1s}\n" });
  await app.open("/syncs", "editor");
  await app.picture("syncs-empty");
  await page.getByRole("link", { name: "New sync" }).click();

  await press(page, "New source connection");
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Name", { exact: true })).toBeFocused();
  await page.keyboard.type("shop");
  await dialog.getByLabel("Host", { exact: true }).fill(db.url.hostname);
  await dialog.getByLabel("Port").fill(db.url.port);
  await dialog.getByLabel("Database").fill(database);
  await dialog.getByLabel("User").fill(user);
  await dialog.getByLabel("Password", { exact: true }).fill(password);
  await press(page, "Test");
  await expect(dialog.getByText("Connected")).toBeVisible();
  await app.picture("connection-new");
  await press(page, "Save");
  await expect(page.getByLabel("Name of the sync")).toHaveValue("shop");
  await expect(page.getByRole("radio", { name: "CDC" })).toBeChecked();
  await page.getByLabel("Schema for the tables").fill("raw");
  await app.picture("new-1-ends");
  await page.keyboard.press("Enter");

  // The administrator runs what the page advises.
  const advice = page.getByRole("listitem").filter({ hasText: "REPLICATION" }).getByTitle("SQL that fixes it");
  await expect(page.getByRole("alert")).toContainText("1 problem");
  await app.picture("new-2-check");
  db.sql(await advice.innerText());
  await press(page, "Check again");
  await expect(page.getByText("The source is ready")).toBeVisible();
  await press(page, "Continue");

  await expect(page.getByRole("checkbox", { name: `public.${HOSTILE}` })).toBeChecked();
  await expect(page.getByRole("checkbox", { name: "public.names" })).not.toBeChecked();
  await page.getByRole("checkbox", { name: "public.scratch" }).uncheck();
  await page.getByLabel("Mode of public.events").selectOption("Append");
  await page.getByLabel("Cursor of public.events").selectOption("at");
  await page.reload();
  await expect(page.getByLabel("Cursor of public.events")).toHaveValue("at");
  await app.picture("new-3-tables");
  await press(page, "Continue");
  await page.getByRole("radio", { name: "Adopt columns" }).check();
  await expect(page.getByLabel("Repeat")).toHaveValue("follow");
  await app.picture("new-4-settings");
  await press(page, "Continue");
  await expect(page.getByRole("row", { name: "public.customers" })).toContainText("raw.customers");
  await app.picture("new-5-review");
  await press(page, "Create");

  await expect(page.getByText("Streaming")).toBeVisible();
  await rowsOf(project, "SELECT name FROM raw.customers ORDER BY id").toEqual(["Ann", "Bo"]);
  await rowsOf(project, "SELECT table_name FROM information_schema.tables WHERE table_schema = 'raw' ORDER BY 1").toEqual([
    HOSTILE,
    "customers",
    "events",
  ]);
  const [file, settings] = [plain(project, "shop.sync.yaml"), plain(project, "millrace.yaml")];
  expect(file.replace(/\s+/g, " ")).toMatch(
    /from: shop schema: raw mode: cdc schemaChanges: columns .*public\.scratch.*public\.events:.*append.*cursor: at/,
  );
  expect(settings).toMatch(/\$\{secret\.shop_password\}@.*sync: shop\.sync\.yaml.*follow: true/s);
  expect(file + settings).not.toMatch(/of.*the.*shop/);

  db.sql("UPDATE customers SET name = 'Anna' WHERE id = 1; DELETE FROM customers WHERE id = 2; INSERT INTO customers VALUES (3, 'Cy')");
  await rowsOf(project, "SELECT name FROM raw.customers ORDER BY id").toEqual(["Anna", "Cy"]);
  await expect(page.getByRole("row", { name: "public.customers" }).getByRole("cell").nth(3)).toHaveText("5");
  await page.getByLabel("Time range").selectOption("Last hour");
  const chart = page.getByRole("slider", { name: "Rows per minute" });
  await expect(chart).toHaveAttribute("aria-valuetext", /Emitted \d/);
  await app.picture("sync-status");
  await chart.press("Home");
  await expect(chart).toHaveAttribute("aria-valuetext", /Emitted –/);

  const readers = () => db.sql(`SELECT count(*) FROM pg_replication_slots WHERE database = '${database}' AND active`);
  await press(page, "Pause");
  await expect.poll(readers).toBe("0");
  db.sql("INSERT INTO customers VALUES (4, 'Di')");
  await press(page, "Resume");
  await rowsOf(project, "SELECT count(*) FROM raw.customers").toEqual(["3"]);
  await page.getByRole("main").getByRole("link", { name: "Syncs" }).click();
  await expect(page.getByRole("row", { name: "shop" })).toContainText(/shop.*warehouse.*Continuously.*Streaming/);

  app.expectRefusal("no server");
  await project.stop();
  await expect(page.getByRole("row", { name: "shop" })).toContainText(/Continuously.*Unknown/);
});

test("a sync is looked after: rejects, schema changes, verify, its tables and a failure", async ({ app, page, project }) => {
  const db = new Postgres();
  db.sql(`CREATE TABLE orders (id int PRIMARY KEY, total numeric(9,2), card text); INSERT INTO orders VALUES (1, 5, '4111'), (2, 'NaN', '4222');
    CREATE TABLE people (name varchar(40) PRIMARY KEY, card text); INSERT INTO people VALUES ('${HOSTILE}', '4333');
    CREATE TABLE old (id int PRIMARY KEY, card text); CREATE TABLE notes_tmp (id int PRIMARY KEY)`);
  const long = "the_nightly_copy_of_the_warehouse_management_system_in_rotterdam";
  project.write({
    "millrace.yaml": `connections:\n  shop: ${db.url}\nschedules:\n  shop: {sync: syncs/shop.sync.yaml, cron: "0 30 2 1 1 ? 2099"}\n`,
    "syncs/shop.sync.yaml": `type: sync # of the shop\nfrom: shop\nschemaChanges: ignore\nreadRate: 5000\nexcludeTables: ["*_tmp"]\ntables:\n  public.*: {exclude: [card], mode: hash}\n`,
    [`${long}.sync.yaml`]: `type: sync\nfrom: ${db.url.href.replace("@", ":hunter2@")}\nto: duckdb:${long}.duckdb\ntables: [nothing]\n`,
  });
  const dialog = page.getByRole("dialog");
  const tab = (name: string) => page.getByRole("tab", { name: new RegExp(`^${name}( \\d+)?$`) }).click();
  const runNow = async (number: number, outcome = "Succeeded") => {
    await tab("Status");
    await press(page, "Run now");
    await expect(page.getByRole("row", { name: new RegExp(`^${number} ${outcome}`) })).toBeVisible();
  };
  await app.open("/syncs/syncs/shop.sync.yaml", "editor");
  await expect(page.getByText("Not run yet")).toBeVisible();
  await app.picture("sync-unstarted");
  await runNow(1);
  await expect(page.getByRole("row", { name: /^1 Succeeded.* 3 3 1$/ })).toBeVisible();
  await tab("Rejects");
  await expect(page.getByRole("row", { name: "public.orders" })).toContainText(/total.*NaN/);
  await app.picture("sync-rejects");

  await test.step("a new column and a new table wait until they are adopted", async () => {
    db.sql("ALTER TABLE orders ADD note text DEFAULT 'none'; CREATE TABLE returns (id int PRIMARY KEY); INSERT INTO returns VALUES (7)");
    await runNow(2);
    await tab("Schema");
    await press(page, "Columns of public.orders");
    await expect(dialog.getByRole("row", { name: "total" })).toContainText("numeric(9,2)DECIMAL(9,2)");
    await expect(dialog.getByRole("row", { name: "card" })).toContainText("Excluded");
    await expect(dialog.getByRole("row", { name: "note text" })).toContainText("Not adopted");
    await app.picture("sync-columns");
    await page.keyboard.press("Escape");
    await app.picture("sync-schema");
    await tab("Schema changes");
    await app.picture("sync-changes");
    await press(page, "Adopt all");
    await dialog.getByRole("button", { name: "Adopt" }).click();
    await expect(page.getByRole("region", { name: "Waiting for review" })).toBeHidden();
    await rowsOf(project, "SELECT max(note) || max(r.id) FROM public.orders, public.returns r").toEqual(["none7"]);
  });

  await test.step("verify names a row that was lost, and repair brings it back", async () => {
    await project.run("sql", "DELETE FROM public.people");
    await tab("Verify");
    await press(page, "Verify now");
    await expect(page.getByRole("row", { name: "Missing from the replica" })).toContainText(HOSTILE);
    await app.picture("sync-verify");
    await press(page, "Repair");
    await dialog.getByRole("button", { name: "Repair" }).click();
    await expect(page.getByRole("row", { name: "public.people" })).toContainText("Repaired");
    expect(await project.sql("SELECT name FROM public.people")).toEqual([HOSTILE]);
  });

  await test.step("the choice of tables changes, and the rest of the file stays", async () => {
    app.expectRefusal(412);
    const edit = async () => {
      await press(page, "Edit tables");
      await dialog.getByRole("checkbox", { name: "public.old" }).uncheck();
      await dialog.getByRole("checkbox", { name: "public.notes_tmp" }).check();
      await dialog.getByLabel("Mode of public.people").selectOption("Full copy");
    };
    await tab("Schema");
    await edit();
    await app.picture("sync-edit");
    project.write({ "syncs/shop.sync.yaml": project.read("syncs/shop.sync.yaml").replace("5000", "6000") });
    await press(page, "Save");
    await expect(dialog.getByRole("alert")).toContainText("has changed");
    await press(page, "Cancel");
    await edit();
    await press(page, "Save");
    await expect(dialog).toBeHidden();
    expect(project.read("syncs/shop.sync.yaml")).toMatch(
      /# of the shop.*readRate: 6000.*\*_tmp.*public\.\*: \{exclude: \[card\], mode: hash\}/s,
    );
    await runNow(3);
    const { tables }: { tables: Record<string, string>[] } = JSON.parse(await project.run("status", "syncs/shop.sync.yaml", "--json"));
    expect(tables.map(({ name, mode, status }) => `${name} ${mode} ${status}`).sort()).toEqual([
      "public.notes_tmp hash live",
      "public.old hash dropped",
      "public.orders hash live",
      "public.people full live",
      "public.returns hash live",
    ]);
    expect(await project.sql("SELECT count(*) FROM information_schema.columns WHERE column_name = 'card'")).toEqual(["0"]);
  });

  await test.step("one table is copied again", async () => {
    db.sql("INSERT INTO returns VALUES (8)");
    await press(page, "Resync public.returns");
    await dialog.getByRole("button", { name: "Resync" }).click();
    await rowsOf(project, "SELECT sum(id) FROM public.returns").toEqual(["15"]);
    await app.picture("sync-status-batch");
  });

  await test.step("a viewer sees a failure, and neither a password nor a button", async () => {
    await page.goto(`${app.url}/syncs/${long}.sync.yaml`);
    await runNow(4, "Failed");
    await app.picture("sync-failed");
    await app.open("/syncs", "viewer");
    await expect(page.getByRole("row", { name: long })).toContainText("Failed");
    await app.picture("syncs");
    await expect(page.getByRole("main")).not.toContainText("hunter2");
    await page.getByRole("link", { name: long }).click();
    await expect(page.getByRole("alert")).toContainText('no table matches "nothing"');
    await tab("Schema");
    await expect(page.getByText("No table has been copied yet")).toBeVisible();
    await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  });
});

test("a few of 2,000 tables are picked for a sync at an agent", async ({ app, page, project }) => {
  const [db, target] = [new Postgres(), new Postgres()];
  db.sql(
    "DO $$ BEGIN FOR n IN 1..2000 LOOP EXECUTE format('CREATE TABLE t%s AS SELECT %s AS id', lpad(n::text, 4, '0'), n); END LOOP; END $$",
  );
  project.write({ "millrace.yaml": `connections:\n  erp: ${db.url}\n  dw: ${target.url}\n`, "inside/only-here.csv": "id\n1\n" });
  await app.serve();
  const token = /mra_\S+/.exec(await project.run("agents", "add", "inside"))?.[0] ?? "";
  await project.start(["agent", "--project", "inside", "--server", app.url, "--token", token], /connected/);
  await app.open("/new-sync");

  await press(page, "New source connection");
  await page.getByLabel("Name", { exact: true }).fill("files");
  await page.getByLabel("Type").selectOption("Local files");
  await page.getByLabel("Path").fill("only-here.csv");
  await press(page, "Test");
  await expect(page.getByRole("alert")).toContainText("only-here.csv");
  await page.getByLabel("Test from").selectOption("Agent inside");
  await press(page, "Test");
  await expect(page.getByText("Connected")).toBeVisible();
  await press(page, "Cancel");

  await page.getByLabel("Source", { exact: true }).selectOption("erp");
  await page.getByLabel("Target", { exact: true }).selectOption("dw");
  await page.getByLabel("Runs on").selectOption("Agent inside");
  await page.getByRole("radio", { name: "Full copy" }).check();
  await press(page, "Continue");
  await press(page, "Continue");

  await expect(page.getByText("2,000 of 2,000 tables")).toBeVisible();
  await app.picture("new-many");
  await press(page, "None");
  await expect(page.getByRole("button", { name: "Continue" })).toBeDisabled();
  await page.getByLabel("Search tables").fill("t199");
  await press(page, "All found");
  await page.getByRole("checkbox", { name: "public.t1995" }).uncheck();
  await page.getByLabel("Mode of public.t1990").selectOption("Hash");
  await page.getByLabel("Key of public.t1990").selectOption("id");
  await expect(page.getByText("9 of 2,000 tables")).toBeVisible();
  await press(page, "Continue");
  await page.getByLabel("Repeat").selectOption("Monthly");
  await press(page, "Continue");
  await expect(page.getByLabel("Start the first run now")).toBeChecked();
  await press(page, "Create");

  await expect(page.getByRole("row", { name: /^\d Succeeded/ }).first()).toBeVisible();
  expect(target.sql("SELECT count(*), min(tablename), max(tablename) FROM pg_tables WHERE schemaname = 'public'")).toBe("9|t1990|t1999");
  expect(target.sql("SELECT id FROM t1999")).toBe("1999");
  expect(project.read("erp.sync.yaml")).not.toMatch(/excludeTables|\*/);
  expect(plain(project, "millrace.yaml")).toMatch(/cron: 0 2 1 \* \*.*agent: inside/s);
  await page.getByRole("tab", { name: "Schema", exact: true }).click();
  await expect(page.getByRole("row", { name: "public.t1990" })).toContainText(/Hash.*Mirror.*id/);
});
