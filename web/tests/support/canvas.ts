import type { Locator, Page } from "@playwright/test";
import { expect } from "./test";

type Point = { x: number; y: number };

async function centreOf(locator: Locator): Promise<Point> {
  await locator.hover({ trial: true, force: true });
  const box = await locator.boundingBox();
  if (!box) throw new Error(`${locator} is not shown`);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** The gestures of the canvas. */
export class Canvas {
  readonly page: Page;
  readonly properties: Locator;
  readonly details: Locator;
  readonly dialog: Locator;

  constructor(page: Page) {
    this.page = page;
    this.properties = page.getByRole("complementary", { name: "Properties" });
    this.details = page.getByRole("region", { name: "Details" });
    this.dialog = page.getByRole("dialog").last();
  }

  node = (name: string): Locator => this.page.locator(`[data-component=${JSON.stringify(name)}]`);

  link = (description: string): Locator => this.page.getByRole("group", { name: description, exact: true });

  button = (name: string): Locator => this.page.getByRole("button", { name, exact: true });

  expectState = (name: string, validity: "unknown" | "pending" | "valid" | "invalid") =>
    expect(this.node(name)).toHaveAttribute("data-validity", validity);

  /** The middle of a component, or a place at some distance from that, once the view has stopped moving. */
  async beside(name: string, dx = 0, dy = 0): Promise<Point> {
    await this.node(name).hover({ trial: true, position: { x: 20, y: 14 } });
    const { x, y } = await centreOf(this.node(name));
    return { x: x + dx, y: y + dy };
  }

  async drag(from: Point, to: Point): Promise<void> {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(from.x + 4, from.y);
    await this.page.mouse.move(to.x, to.y, { steps: 3 });
    await this.page.mouse.move(to.x, to.y);
    await this.page.mouse.up();
  }

  /** Drags from the palette, and waits for the new component to be selected. */
  async drop(title: string, at: Point, name = title): Promise<void> {
    await this.page.getByLabel("Find a component").fill(title);
    await this.drag(
      await centreOf(this.page.getByRole("region", { name: "Components" }).getByRole("button", { name: title, exact: true })),
      at,
    );
    await expect(this.node(name)).toHaveAttribute("data-focus");
  }

  /** Adds by the keyboard, after the selected component. */
  async type(title: string, name = title): Promise<void> {
    await this.page.getByLabel("Find a component").fill(title);
    await this.page.keyboard.press("Enter");
    await expect(this.node(name)).toHaveAttribute("data-focus");
  }

  async connect(from: string, on: string, to: string): Promise<void> {
    const target = await this.beside(to);
    await this.select(from);
    await this.drag(await centreOf(this.page.getByRole("group", { name: from, exact: true }).locator(`.connector[data-on=${on}]`)), target);
  }

  async select(name: string): Promise<void> {
    await this.node(name).click({ position: { x: 20, y: 14 } });
    await expect(this.node(name)).toHaveAttribute("data-focus");
  }

  async set(label: string, text: string): Promise<void> {
    await this.properties.getByLabel(label, { exact: true }).fill(text);
    await this.page.keyboard.press("Tab");
  }

  async rename(name: string): Promise<void> {
    await this.set("Name", name);
    await expect(this.node(name)).toHaveAttribute("data-focus");
  }

  /** Chooses among a box's suggestions. */
  async pick(box: Locator, option: string): Promise<void> {
    await box.click();
    await this.page.getByRole("listbox").getByText(option, { exact: true }).click();
  }

  async apply(): Promise<void> {
    await this.dialog.getByRole("button", { name: "Apply" }).click();
    await expect(this.page.getByRole("dialog")).toHaveCount(0);
  }

  async save(): Promise<void> {
    await expect(this.page.getByText("Unsaved", { exact: true })).toBeVisible();
    await this.page.keyboard.press("ControlOrMeta+s");
    await expect(this.page.getByText("Unsaved", { exact: true })).toBeHidden();
  }
}
