import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.MILLRACE_TEST_CHROMIUM ?? candidates.find((path) => existsSync(path));
}

// The waits are generous, since only a failing test meets them.
const patience = Number(process.env.MILLRACE_TEST_PATIENCE ?? 60) * 1000;

export default defineConfig({
  testDir: "tests",
  testMatch: process.env.MILLRACE_TEST_SPEED ? "*.bench.ts" : "*.spec.ts",
  outputDir: process.env.MILLRACE_TEST_RESULTS ?? "test-results",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  timeout: 10 * patience,
  expect: { timeout: patience },
  use: {
    actionTimeout: patience,
    viewport: { width: 1440, height: 900 },
    timezoneId: "UTC",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] },
  },
});
