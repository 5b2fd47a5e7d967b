// How quickly a job of 200 components opens, and how smoothly it drags. It prints figures, and judges none.

import { Canvas } from "./support/canvas";
import { test } from "./support/test";

const COMPONENTS = 200;
const ROUNDS = 3;

/** Ten chains of a reader, calculators and a writer. */
function job(placed: boolean): string {
  const lines = Array.from({ length: COMPONENTS }, (_, n) => {
    const step = n % 20;
    if (step === 0) return `    C${n}: {type: table-input, parameters: {targetTable: t}}`;
    const parameters = step === 19 ? `{targetTable: out${n}}` : `{calculations: [["n + ${n}", n]]}`;
    return `    C${n}: {type: ${step === 19 ? "rewrite-table" : "calculator"}, sources: [C${n - 1}], parameters: ${parameters}}`;
  });
  const places = lines.map((_, n) => `    C${n}: {position: {x: ${(n % 20) * 160}, y: ${Math.floor(n / 20) * 112}}}`);
  return ["pipeline:", "  components:", ...lines, ...(placed ? ["design:", "  components:", ...places] : []), ""].join("\n");
}

const quantile = (values: number[], share: number) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? NaN);

test("200 components", async ({ app, page, project }) => {
  project.write({ "placed.tran.yaml": job(true), "unplaced.tran.yaml": job(false), "other.txt": "other" });
  await project.sql("CREATE TABLE t AS SELECT 1 AS n");
  await app.open("/design");
  const when = async (selector: string, least: number) => {
    const reached = await page.waitForFunction(([s, n]) => document.querySelectorAll(s).length >= n && performance.now(), [
      selector,
      least,
    ] as const);
    return Number(await reached.jsonValue());
  };
  for (const name of ["unplaced", "placed"]) {
    const [drawn, validated, loaded]: [number[], number[], number[]] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      await page.goto(`${app.url}/design/other.txt`);
      await page.getByRole("textbox", { name: "other.txt" }).waitFor();
      const clicked = await page.getByRole("link", { name, exact: true }).evaluate((link: HTMLElement) => {
        const now = performance.now();
        link.click();
        return now;
      });
      drawn.push((await when(".react-flow__edge", COMPONENTS - 10)) - clicked);
      validated.push((await when("[data-validity=valid]", COMPONENTS)) - clicked);
      await page.reload({ waitUntil: "commit" });
      loaded.push(await when(".react-flow__edge", COMPONENTS - 10));
      await when("[data-validity=valid]", COMPONENTS);
    }
    const [a, b, c] = [drawn, validated, loaded].map((times) => quantile(times, 0.5));
    console.log(`${name}: drawn ${a} ms and validated ${b} ms after a click; drawn ${c} ms after a reload`);
  }

  await app.picture("design-200");
  await page.getByRole("button", { name: "Fit to the window" }).click();
  await page.waitForTimeout(500);
  const { x, y } = await new Canvas(page)
    .node("C110")
    .boundingBox()
    .then((box) => box ?? { x: 0, y: 0 });
  await page.mouse.move(x + 6, y + 6);
  await page.mouse.down();
  await page.mouse.move(x + 16, y + 16);
  const frames = page.evaluate(async () => {
    const times: number[] = [];
    while (times.length < 180) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((time, index) => time - (times[index] ?? time));
  });
  for (let step = 0; step < 180; step++) await page.mouse.move(x + 80 * Math.sin(step / 10), y + 80 * Math.cos(step / 10));
  await page.mouse.up();
  const gaps = await frames;
  console.log(
    `dragging: ${quantile(gaps, 0.5)} ms between frames, ${quantile(gaps, 0.95)} at the 95th percentile and ${quantile(gaps, 1)} at most`,
  );
});
