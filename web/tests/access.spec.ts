import { Project } from "./support/project";
import { Postgres } from "./support/servers";
import { expect, test } from "./support/test";

const HOSTILE = "<img src=x onerror=alert(1)>";

test("an agent is enrolled, given a sync, stopped, started and revoked", async ({ app, page, project }) => {
  const [source, target] = [new Postgres(), new Postgres()];
  source.sql("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1), (2)");
  const copied = () => (target.sql("SELECT to_regclass('orders')") ? target.sql("SELECT count(*) FROM orders") : "none");
  const isStreaming = () => source.sql("SELECT active FROM pg_replication_slots WHERE database = current_database()");
  project.write({
    "millrace.yaml": `# The shop\nconnections:\n  shop: ${source.url}\n  dw: ${target.url}\n`,
    "shop.sync.yaml": "type: sync\nfrom: shop\nto: dw\nmode: cdc\n",
  });
  await app.open("/settings/agents");
  await page.getByRole("button", { name: "Enrol an agent" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill("dc1");
  await page.keyboard.press("Enter");
  const [, token = "", server = ""] = /TOKEN=(\S+).*--server (\S+)/s.exec(await dialog.getByTitle("Command").innerText()) ?? [];
  const site = new Project();
  try {
    // It never prints this, so the wait ends only with the process.
    const exit = site.start(["agent", "--server", server, "--token", token], /(?!)/).catch((error: Error) => error.message);
    await expect(dialog.getByText("It has connected")).toBeVisible();
    await app.picture("agent-token");
    await dialog.getByRole("button", { name: "Done" }).click();
    await expect(page.getByText(token)).toHaveCount(0);

    await page.getByRole("button", { name: "Assign a sync" }).click();
    await dialog.getByLabel("Sync", { exact: true }).selectOption("shop.sync.yaml");
    await app.picture("agent-assign");
    await dialog.getByRole("button", { name: "Assign" }).click();
    await expect.poll(copied).toBe("2");
    expect(project.read("millrace.yaml")).toMatch(/^# The shop\n.*follow: true\s+agent: "?dc1/s);
    await expect.poll(() => site.output).toContain("following");

    const row = page.getByRole("table", { name: "Syncs of dc1" });
    await expect(row).toContainText("Running");
    await app.picture("agents");
    await row.getByRole("link", { name: "Running" }).click();
    await expect(page.getByRole("row", { name: "public.orders" }).getByRole("cell").nth(4)).toHaveText("2");
    await app.picture("run-sync");
    await page.getByRole("tab", { name: "Log" }).click();
    await app.picture("run-log");
    await page.getByRole("link", { name: "dc1" }).click();

    await row.getByRole("button", { name: "Stop shop" }).click();
    await expect.poll(isStreaming).toBe("f");
    source.sql("INSERT INTO orders VALUES (3)");
    await expect(row).toContainText("Stopped");
    expect(copied()).toBe("2");
    await row.getByRole("button", { name: "Start shop" }).click();
    await expect.poll(copied).toBe("3");

    await page.getByRole("button", { name: "Revoke" }).click();
    await dialog.getByRole("button", { name: "Revoke" }).click();
    expect(await exit).toContain("revoked");
    await expect.poll(isStreaming).toBe("f");
    await expect(page.getByRole("region", { name: "dc1" })).toContainText("Revoked");
    await app.picture("agents-revoked");
  } finally {
    await site.remove();
  }
});

test("an admin lets a viewer in, who is offered nothing forbidden", async ({ app, page, project, request }) => {
  project.write({
    "millrace.yaml": `alerts: {mail: [ops@example.com], ignore: [failure]}
schedules:
  nightly: {job: load.orch.yaml, cron: "0 0 2 1 1 ? 2099"}
  shop: {sync: shop.sync.yaml, cron: "0 0 2 1 1 ? 2099", agent: dc1}
`,
    "load.orch.yaml": "type: orchestration\npipeline: {components: {Load: {type: sql-executor, parameters: {sqlScript: FROM nowhere}}}}",
    "shop.sync.yaml": "type: sync\nfrom: sqlite:shop.db\n",
  });
  await expect(project.run("run", "load.orch.yaml")).rejects.toThrow();
  await project.run("agents", "add", "dc1");
  await app.open("/settings/users");
  const dialog = page.getByRole("dialog");
  const choose = async (action: string) => {
    await page.getByRole("button", { name: "More for ana" }).click();
    await page.getByRole("menuitem", { name: action }).click();
  };
  await page.getByRole("button", { name: "Add a user" }).click();
  await dialog.getByLabel("Name").fill("ana");
  await dialog.getByLabel("Password").fill("the first one");
  await dialog.getByLabel("Role").selectOption("Editor");
  await app.picture("user-add");
  await dialog.getByRole("button", { name: "Add" }).click();
  await choose("Change the role");
  await dialog.getByLabel("Role", { exact: true }).selectOption("Viewer");
  await dialog.getByRole("button", { name: "Save" }).click();
  await choose("Set a password");
  await dialog.getByLabel("New password").fill("the second one");
  await dialog.getByRole("button", { name: "Save" }).click();
  await choose("Make a sign-in link");
  expect(await project.run("user", "list")).toMatch(/ana +viewer/);
  await expect(await page.request.get(await dialog.getByTitle("Link", { exact: true }).innerText())).toBeOK();
  await page.goto(`${app.url}/runs`);
  await expect(page.getByRole("button", { name: "ana" })).toBeVisible();

  // The test also fails if a page asks for something that the server refuses.
  const buttons = page.getByRole("main").getByRole("button");
  const offers = async (path: string, loaded: string, names: string[]) => {
    await page.goto(app.url + path);
    await expect(page.getByRole("main")).toContainText(loaded);
    await expect(buttons).toHaveCount(names.length);
    for (const [i, name] of names.entries()) await expect(buttons.nth(i)).toHaveAccessibleName(name);
  };
  await offers("/runs/1", "FROM nowhere", ["Copy"]);
  await offers("/alerts?tab=channels", "Nothing waiting", []);
  await offers("/settings/users", "This page needs the role admin", []);
  await offers("/settings/agents", "shop.sync.yaml", ["More for shop"]);
  await offers("/schedules", "nightly", ["More for nightly", "More for shop"]);
  await buttons.first().click();
  await expect(page.getByRole("menuitem")).toHaveText(["List its runs"]);

  await page.goto(`${app.url}/settings/tokens`);
  await page.getByRole("button", { name: "New token" }).click();
  await dialog.getByLabel("Name").fill(HOSTILE);
  await expect(dialog.getByLabel("Role").getByRole("option")).toHaveText(["Viewer"]);
  await dialog.getByRole("button", { name: "Make the token" }).click();
  const token = await dialog.getByTitle("Token", { exact: true }).innerText();
  const statusWith = async (Authorization: string) => (await request.get(`${app.url}/api/v1/me`, { headers: { Authorization } })).status();
  expect(await statusWith(`Bearer ${token}`)).toBe(200);
  await dialog.getByRole("button", { name: "Done" }).click();
  await app.picture("tokens");
  await page.getByRole("button", { name: `Revoke ${HOSTILE}` }).click();
  await dialog.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByText("No tokens yet")).toBeVisible();
  expect(await statusWith(`Bearer ${token}`)).toBe(401);

  await page.getByRole("link", { name: "Account" }).click();
  await page.getByLabel("Current password").fill("the second one");
  await page.getByLabel("New password", { exact: true }).fill("the third one");
  await page.getByLabel("New password again").fill("the third one");
  // The old session's event stream ends, and the page must carry on with the new session.
  const reconnected = page.waitForResponse(/file-events$/);
  await page.keyboard.press("Enter");
  expect((await reconnected).status()).toBe(200);
  await expect(page.getByText("Your password is changed")).toBeVisible();
  await app.picture("account");
  const basic = `Basic ${btoa("ana:the third one")}`;
  expect(await statusWith(basic)).toBe(200);

  await app.open("/settings/audit");
  await expect(page.getByRole("table")).toContainText("add-user");
  await app.picture("audit");
  await page.getByRole("combobox", { name: "User" }).click();
  await page.getByRole("option", { name: "ana" }).click();
  await page.getByRole("combobox", { name: "Action" }).fill("create-token");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row")).toHaveText([/Time/, new RegExp(`ana.*create-token.*${HOSTILE.replace(/[()]/g, "\\$&")}`)]);
  await page.getByRole("link", { name: "Users" }).click();
  await app.picture("users");
  await choose("Remove");
  await dialog.getByRole("button", { name: "Remove" }).click();
  await expect(page.getByRole("row", { name: "ana" })).toBeHidden();
  await expect.poll(() => project.run("user", "list")).not.toMatch(/\bana\b/);
  expect(await statusWith(basic)).toBe(401);
});
