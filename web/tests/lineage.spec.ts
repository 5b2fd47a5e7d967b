import { expect, test } from "./support/test";

const MARKUP = "<img src=x onerror=alert(1)>";

const sqlJob = (script: string) =>
  JSON.stringify({
    type: "orchestration",
    pipeline: { components: { Build: { type: "sql-executor", parameters: { sqlScript: script } } } },
  });

test("a column of the demo is traced to its source, and the gaps are listed", async ({ app, page, project }) => {
  await project.run("demo", ".");
  await app.open("/lineage", "viewer");
  const card = (name: string) => page.getByRole("region", { name, exact: true });
  const column = (table: string, name: string) => card(table).getByRole("button", { name, exact: true });
  const lefts: number[] = [];
  for (const table of ["shop:main.order_lines", "raw.order_lines", "mart.fact_sales"]) {
    await expect(card(table)).toBeVisible();
    lefts.push((await card(table).boundingBox())?.x ?? Number.NaN);
  }
  expect(lefts).toEqual([...new Set(lefts)].sort((a, b) => a - b));
  await app.picture("lineage");

  await column("mart.fact_sales", "amount").press("Enter");
  const origins = card("Comes from");
  const expected = [
    "raw.order_lines.quantity",
    "shop:main.order_lines.quantity",
    "raw.order_lines.unit_price",
    "shop:main.order_lines.unit_price",
  ];
  await expect(origins.getByRole("button")).toHaveText(expected);
  await expect(page.locator("[data-lit]")).toHaveText(["quantity", "unit_price", "quantity", "unit_price", "amount"]);
  await expect(origins.getByRole("link", { name: "Write fact_sales" }).first()).toHaveAttribute(
    "href",
    "/design/star.tran.yaml?component=Write+fact_sales",
  );
  await expect(origins.getByRole("link", { name: "shop" }).first()).toHaveAttribute("href", "/syncs/shop.sync.yaml");
  await page.reload();
  await expect(origins.getByRole("button")).toHaveText(expected);
  await app.picture("lineage-path");

  await page.getByLabel("Table or column").pressSequentially("raw.prod");
  await page.getByRole("option", { name: "raw.products table" }).click();
  await page.getByLabel("Direction").selectOption("Where it goes");
  await expect(card("mart.dim_product")).toBeVisible();
  await expect(card("shop:main.products")).toBeHidden();
  await expect(card("mart.dim_customer")).toBeHidden();

  const python = {
    type: "orchestration",
    pipeline: { components: { Score: { type: "python-script", parameters: { script: "print(1)" } } } },
  };
  project.write({
    "score.orch.yaml": JSON.stringify(python),
    "odd.orch.yaml": sqlJob(`CREATE TABLE mart.a_table_with_a_name_that_is_far_too_long AS SELECT price AS "${MARKUP}" FROM raw.products`),
  });
  await expect(card("Not traced")).toContainText("python-script writes is not traced");
  await column("mart.a_table_with_a_name_that_is_far_too_long", MARKUP).click();
  await expect(origins.getByRole("button")).toHaveText(["raw.products.price", "shop:main.products.price"]);
  await app.picture("lineage-gaps");

  await page.getByLabel("Table or column").fill("no_such_table");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "No such table or column" })).toBeVisible();
  await expect(card("Not traced")).toBeVisible();
});

test("300 tables are folded, and a column's path is shown alone", async ({ app, page, project }) => {
  const [layers, width] = [6, 50];
  const columns = Array.from({ length: 12 }, (_, i) => `c${i}`);
  const statements = Array.from({ length: layers * width }, (_, n) => {
    const [layer, i] = [Math.floor(n / width), n % width];
    const inputs = `t${layer - 1}_${i} a, t${Math.max(0, layer - 1 - (i % 3))}_${(i * 7 + 3) % width} b`;
    const values = columns.map((name) => `${layer === 0 ? "1" : name === "c0" ? "b.c0" : `a.${name}`} AS ${name}`);
    return `CREATE TABLE t${layer}_${i} AS SELECT ${values.join(", ")}${layer === 0 ? "" : ` FROM ${inputs}`}`;
  });
  project.write({ "many.orch.yaml": sqlJob(statements.join(";\n")) });
  await app.open("/lineage");
  const cards = page.getByRole("region", { name: /^main\.T\d/ });
  await expect(cards).toHaveCount(300);
  await expect(page.getByRole("button", { name: "C5" })).toHaveCount(0);
  await app.picture("lineage-many");

  // The keyboard brings a card into view, wherever it is.
  const last = page.getByRole("region", { name: "main.T5_49" });
  await last.getByRole("link").press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(last.getByRole("button", { name: "T5_49" })).toBeInViewport();
  await last.getByRole("button", { name: "C5" }).press("Enter");
  await expect(cards).toHaveCount(layers);
  await expect(page.getByRole("region", { name: "Comes from" }).getByRole("button")).toHaveText(
    [4, 3, 2, 1, 0].map((layer) => `main.T${layer}_49.C5`),
  );
  await app.picture("lineage-alone");
});
