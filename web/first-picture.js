// Prints, a line for each of several fresh visits to an address, the milliseconds from the start
// of navigation until the first charts are on the screen.
import { chromium } from "@playwright/test";
import process from "node:process";
import { launchOptions } from "./browser.js";

const VISITS = 5;

/** Runs in the page. A task queued from the drawing frame runs once that frame is painted. */
function watch() {
  new globalThis.MutationObserver((_, observer) => {
    if (!globalThis.document.querySelector(".chart path")) return;
    observer.disconnect();
    globalThis.setTimeout(() => globalThis.performance.mark("painted"));
  }).observe(globalThis.document, { childList: true, subtree: true });
}

const browser = await chromium.launch(launchOptions);
for (let visit = 0; visit < VISITS; visit++) {
  const page = await browser.newPage();
  await page.addInitScript(watch);
  await page.goto(process.argv[2] ?? "");
  const painted = await page.waitForFunction(
    () => globalThis.performance.getEntriesByName("painted")[0]?.startTime,
  );
  process.stdout.write(`${String(await painted.jsonValue())}\n`);
  await page.close();
}
await browser.close();
