import { expect } from "@playwright/test";
import { lines, test } from "./shoal";

const MARKUP = "</script><img src=x onerror=alert(1)>";
const ROWS = `${MARKUP},y,kind\n` + lines(40, (i) => `${(i % 2) * 9},${i % 3},${MARKUP}`);

for (const [job, card] of [
  ["cluster", "Cluster profiles"],
  ["stats --by kind", "All figures"],
  ["sample --size 3", "The sample"],
] as const) {
  test(`markup in names and cells stays text: ${job}`, async ({ page, shoal }) => {
    const check = async (): Promise<void> => {
      await expect(shoal.card(card)).toContainText(MARKUP);
      await page.locator(".chart:visible").first().press("ArrowRight");
      await expect(page.getByRole("tooltip")).toBeVisible();
      await expect(page.locator("img")).toHaveCount(0);
    };
    await shoal.report(job, ROWS);
    await check();
    const { url, child } = await shoal.serve(job);
    child.stdin.write(ROWS);
    await page.goto(url);
    await check();
  });
}
