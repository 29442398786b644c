import { defineConfig } from "@playwright/test";
import { launchOptions } from "./browser.js";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  expect: { timeout: 10_000 },
  use: { viewport: { width: 1280, height: 1000 }, launchOptions },
});
