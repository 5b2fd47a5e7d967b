import { ADMIN_PASSWORD } from "./support/project";
import { expect, test } from "./support/test";

test("signing in leads to the page that was asked for, and signing out shuts it", async ({ app, page }) => {
  app.expectRefusal(401);
  await app.serve();
  await page.goto(`${app.url}/schedules`);
  await page.getByLabel("User name").fill("admin");
  await page.getByLabel("Password").fill("not the password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/password/i);
  await app.picture("sign-in");
  await page.getByLabel("Password").fill(ADMIN_PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("link", { name: "Schedules" })).toHaveAttribute("aria-current", "page");

  await page.getByRole("button", { name: "admin" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Millrace" })).toBeVisible();
  expect((await page.request.get(`${app.url}/api/v1/me`)).status()).toBe(401);
});

test("the theme and the environment outlast a reload", async ({ app, page, project }) => {
  project.write({ "millrace.yaml": "environments: {dev: {warehouse: 'duckdb:dev.duckdb'}, prod: {warehouse: 'duckdb:prod.duckdb'}}" });
  await app.open("/no/such/page");
  await expect(page.getByRole("heading", { name: "There is no such page" })).toBeVisible();
  await page.getByLabel("Environment").selectOption("prod");
  await page.getByRole("button", { name: "Theme" }).click();
  await page.getByRole("menuitem", { name: "Dark" }).click();
  await page.reload();
  await expect(page.getByLabel("Environment")).toHaveValue("prod");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(17, 19, 24)");
  await app.picture("not-found");

  await page.goto(`${app.url}/no/such/page?env=dev`);
  await expect(page.getByLabel("Environment")).toHaveValue("dev");
});
