import { existsSync, readFileSync } from "node:fs";
import { Postgres, servers } from "./support/servers";
import { expect, test } from "./support/test";

const HOSTILE = "<img src=x onerror=alert(1)>";

test("connections are tested, saved and changed without showing or losing a password", async ({ app, page, project }) => {
  const db = new Postgres();
  const { hostname, port, pathname } = db.url;
  const user = `user_${pathname.slice(1)}`;
  db.sql(`CREATE ROLE ${user} LOGIN`);
  const shop = `postgres://${user}:first-password@${hostname}:${port}${pathname}?application_name=mine`;
  project.write({
    "millrace.yaml": `# Ask Operations first.\nconnections:\n  shop: ${shop}\n  odd: "sqlite:${HOSTILE}.db"\nenvironments:\n  dev: {}\n  prod: {}\n`,
  });
  const settings = () => project.read("millrace.yaml");
  const dialog = page.getByRole("dialog");
  const save = async () => {
    await dialog.getByRole("button", { name: "Save" }).click();
    await expect(dialog).toBeHidden();
  };
  await app.open("/settings/connections", "editor");
  await expect(page.getByRole("row", { name: "odd" })).toContainText(HOSTILE);
  await page.getByRole("button", { name: "Test shop" }).click();
  await expect(page.getByRole("row", { name: "shop" })).toContainText("Connected");

  await test.step("a change keeps what the form does not touch", async () => {
    await page.getByRole("button", { name: "Edit shop" }).click();
    await expect(dialog.getByLabel("Password", { exact: true })).toHaveValue("");
    await dialog.getByLabel("Database").fill("no_such_database");
    await dialog.getByRole("button", { name: "Test" }).click();
    await expect(dialog.getByRole("alert")).toContainText("no_such_database");
    await dialog.getByText("TLS", { exact: true }).click();
    await app.picture("connection-edit");
    await dialog.getByLabel("Database").fill(pathname.slice(1));
    await dialog.getByLabel("TLS mode").selectOption("disable");
    await save();
    expect(settings()).toContain(`# Ask Operations first.\nconnections:\n  shop: "${shop}&sslmode=disable"\n`);
  });

  await test.step("someone else's change is not overwritten", async () => {
    await page.getByRole("button", { name: "Edit shop" }).click();
    await dialog.getByLabel("Port").fill("1");
    project.write({ "millrace.yaml": settings().replace("=mine", "=theirs") });
    await dialog.getByRole("button", { name: "Save" }).click();
    await expect(dialog.getByRole("alert")).toContainText("changed");
    await page.keyboard.press("Escape");
    expect(settings()).toContain(`:${port}${pathname}?application_name=theirs`);
  });

  await test.step("an environment gets its own, whose password goes into a secret", async () => {
    await page.getByLabel("Environment", { exact: true }).selectOption("prod");
    await page.getByRole("button", { name: "More for shop" }).click();
    await page.getByRole("menuitem", { name: "Give prod its own" }).click();
    await dialog.getByLabel("Password", { exact: true }).fill("second-password");
    await save();
    expect(settings()).toMatch(/prod:.*\$\{secret\.prod_shop_password\}/s);
    expect(await project.run("secret", "list", "--env", "prod")).toContain("prod_shop_password");
    expect(await project.run("secret", "list", "--env", "dev")).not.toContain("prod_shop_password");
  });

  await test.step("other vendors have their own fields", async () => {
    await page.getByRole("button", { name: "New connection" }).click();
    await dialog.getByLabel("Name", { exact: true }).fill("crm");
    await dialog.getByLabel("Type").selectOption("Salesforce");
    await dialog.getByLabel("Host").fill("127.0.0.1");
    await dialog.getByLabel("Sign in by").selectOption("Refresh token");
    await dialog.getByLabel("Consumer key").fill("the-key");
    await dialog.getByLabel("Consumer secret").fill("third-password");
    await dialog.getByLabel("Refresh token", { exact: true }).fill("fourth-password");
    await save();
    expect(settings()).toMatch(
      /salesforce:\/\/the-key:\$\{secret\.crm_password\}@127\.0\.0\.1\?refresh_token=\$\{secret\.crm_refresh_token\}/,
    );
    await page.getByRole("button", { name: "Edit crm" }).click();
    await expect(dialog.getByLabel("Sign in by")).toHaveValue("Refresh token");
    await app.picture("connection-salesforce");
    await page.keyboard.press("Escape");

    project.write({ "in box/a.csv": "id\n1\n" });
    await page.getByRole("button", { name: "New connection" }).click();
    await dialog.getByLabel("Name", { exact: true }).fill("inbox");
    await dialog.getByLabel("Type").selectOption("Local files");
    await dialog.getByLabel("Path").fill("in box/*.csv");
    await dialog.getByRole("button", { name: "Test" }).click();
    await expect(dialog.getByText("Connected")).toBeVisible();
    await save();
    await project.run("sync", "--from", "inbox");
    expect(await project.sql("SELECT id FROM a")).toEqual(["1"]);
    await app.picture("connections");
    await page.getByRole("button", { name: "More for inbox" }).click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
    await dialog.getByRole("button", { name: "Delete" }).click();
    await expect.poll(settings).not.toContain("inbox");
  });

  await test.step("a secret is added and one is deleted, in one environment", async () => {
    await page.getByRole("link", { name: "Secrets" }).click();
    await expect(page.getByRole("row", { name: "prod_shop_password" })).toContainText("Connection shop");
    await page.getByRole("button", { name: "New secret" }).click();
    await dialog.getByLabel("Name").fill("deploy_key");
    await dialog.getByLabel("several lines").check();
    await dialog.getByLabel("Value").fill("one\ntwo");
    await app.picture("secret-dialog");
    await save();
    expect(await project.run("secret", "list", "--env", "prod")).toContain("deploy_key");
    await page.getByRole("button", { name: "Delete crm_password" }).click();
    await dialog.getByRole("button", { name: "Delete" }).click();
    await expect(page.getByRole("row", { name: "crm_password" })).toContainText("Not in this store");
    await app.picture("secrets");
    expect(await project.run("secret", "list", "--env", "prod")).not.toContain("crm_password");
    expect(await project.run("secret", "list", "--env", "dev")).toContain("crm_password");
  });
  expect(settings()).not.toMatch(/(second|third|fourth)-password/);
});

test("mail is set up, and a test message arrives once its password is right", async ({ app, page, project }) => {
  const { Port, User, Password, Authority, Inbox } = servers.smtp;
  const sendTest = async () => {
    await page.getByRole("button", { name: "Send a test" }).click();
    await page.getByLabel("To", { exact: true }).fill("settings-page@example.com");
    await page.keyboard.press("Enter");
  };
  await app.open("/settings/mail", "editor");
  await page.getByLabel("Host").fill("localhost");
  await page.getByLabel("Port").fill(String(Port));
  await page.getByLabel("User").fill(User);
  await page.getByLabel("Password").fill("a wrong password");
  await page.getByLabel("From").fill("Millrace <jobs@example.com>");
  await page.keyboard.press("Enter");
  await sendTest();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("certificate");
  await app.picture("mail-test");
  await page.keyboard.press("Escape");

  // The password is not typed again, and stays a secret that can be replaced.
  await page.getByLabel("CA file").fill(Authority);
  await page.keyboard.press("Enter");
  await sendTest();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/login|password/i);
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Secrets" }).click();
  await page.getByRole("button", { name: "Replace mail_password" }).click();
  await page.getByLabel("Value").fill(Password);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Mail" }).click();
  await sendTest();
  await expect.poll(() => existsSync(Inbox) && readFileSync(Inbox, "utf8")).toEqual(expect.stringContaining("settings-page@example.com"));
  expect(project.read("millrace.yaml")).toMatch(/password: "?\$\{secret\.mail_password\}/);
  expect(project.read("millrace.yaml")).not.toContain(Password);
  await app.picture("mail");
});
