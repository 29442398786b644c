import { expect } from "@playwright/test";
import { lines, test } from "./shoal";

const ROWS = lines(100, (i) => `${(i % 2) * 50 + (i % 5)},${i % 7}`);

test("the page waits, follows, pauses and finishes", async ({ page, shoal }) => {
  const { url, child, ended } = await shoal.serve("cluster --method kmeans -k 2");
  await page.goto(url);
  await expect(page.getByRole("status")).toHaveText("Live");
  await expect(page.getByText("Waiting for the first rows")).toBeVisible();
  child.stdin.write(`x,y\n${ROWS}`);
  await expect(shoal.card("Global view").locator(".exemplar")).toHaveCount(2);
  await expect(shoal.tile("Sites live")).toHaveText("1 of 1");
  await expect(page.locator("#moment")).toContainText("100 rows");

  await page.getByRole("button", { name: "Pause" }).click();
  child.stdin.write(ROWS);
  const result = async (): Promise<unknown> => (await page.request.get(`${url}result`)).json();
  await expect.poll(result).toMatchObject({ rows: 200 });
  await expect(page.getByRole("status")).toHaveText("Paused");
  await expect(shoal.tile("Rows read")).toHaveText("100");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.locator("#moment")).toContainText("200 rows");

  child.stdin.end(ROWS);
  expect((await ended)[0]).toBe(0);
  await expect(page.getByRole("status")).toHaveText("Finished");
  await expect(page.locator("#moment")).toContainText("300 rows");
});

test("a viewer stops the run, which prints its result", async ({ page, shoal }) => {
  const { url, child, ended } = await shoal.serve("stats --format json");
  child.stdin.write(`x,y\n${ROWS}`);
  await page.goto(url);
  await expect(page.locator("#moment")).toContainText("100 rows");
  await page.getByRole("button", { name: "Stop run" }).click();
  await page.getByRole("button", { name: "Really stop?" }).click();
  const [status, out] = await ended;
  expect([status, JSON.parse(out)]).toMatchObject([0, { rows: 100 }]);
  await expect(page.getByRole("status")).toHaveText("Stopped");
});

test("the page reconnects by itself, even to another job", async ({ page, shoal }) => {
  const first = await shoal.serve("stats");
  first.child.stdin.write(`x,y\n${ROWS}`);
  await page.goto(first.url);
  await expect(shoal.card("All figures")).toBeVisible();
  first.child.kill("SIGKILL");
  await first.ended;
  await expect(page.getByRole("status")).toHaveText("Disconnected");
  await expect(shoal.card("All figures")).toBeVisible();

  const second = await shoal.serve("sample --size 5", new URL(first.url).port);
  second.child.stdin.write(`x,y\n${ROWS}`);
  await expect(shoal.tile("Rows kept")).toHaveText("5");
  await expect(page.getByRole("status")).toHaveText("Live");
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a failed run says so", async ({ page, shoal }) => {
  const { url, child } = await shoal.serve("watch");
  await page.goto(url);
  await expect(page.getByRole("status")).toHaveText("Live");
  child.stdin.write("no result\n");
  await expect(page.getByRole("alert")).toContainText("failed");
});

test("a late viewer with a token gets the history, and sees late sites", async ({
  page,
  shoal,
}) => {
  const token = "0123456789abcdef";
  const { url, child } = await shoal.serve(`watch --serve-token ${token}`);
  const sites = ["active", "late"].map((state, index) => ({ name: `s${index}`, rows: 5, state }));
  child.stdin.write(lines(30, (i) => JSON.stringify({ rows: i + 1, kept: 1, sites })));
  await page.goto(url.replace("TOKEN", token));
  await expect(page.getByRole("slider")).toHaveAttribute("max", "29");
  await expect(shoal.tile("Sites late")).toHaveText("1 of 2");
});

test("a group beyond the first thousand can be found", async ({ page, shoal }) => {
  const { url, child } = await shoal.serve("stats --by key");
  child.stdin.write("key,x\n" + lines(3000, (i) => `k${1000 + i},${i}`));
  await page.goto(url);
  await expect(shoal.tile("Groups")).toHaveText("3,000");
  await page.getByRole("button", { name: "Load the whole result" }).click();
  await page.getByLabel("Find a group").fill("k3999");
  await page.getByRole("button", { name: "k3999" }).click();
  await expect(shoal.card("Side by side")).toContainText("k39992,999");
});
