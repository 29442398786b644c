import { expect } from "@playwright/test";
import { lines, test } from "./shoal";

const TOWNS = "town,rain,wind\n" + lines(3000, (i) => (i % 3 ? `south,20,${i % 50}` : "north,2,1"));

test("a report shows clusters, sites, events and history from disk alone", async ({
  page,
  shoal,
}) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await shoal.report("demo --rows 12000");
  await expect(page.getByRole("status")).toHaveText("Finished");
  await expect(shoal.tile("Rows read")).toHaveText("12,000");
  await expect(shoal.card("Global view").locator(".exemplar")).toHaveCount(3);
  await expect(shoal.card("Global view").locator(".dots")).toHaveCount(3);
  await expect(shoal.card("Each site's view").locator(".exemplar")).toHaveCount(9);
  await expect(shoal.card("Weights over time")).toContainText("3 born");
  await expect(shoal.card("Cluster profiles").locator("tbody tr")).toHaveCount(3);
  await expect(shoal.card("Events")).toContainText("ended");
  await expect(shoal.card("Sites").locator("tbody tr")).toHaveCount(3);

  await page.getByRole("slider").press("Home");
  await expect(shoal.tile("Rows read")).not.toHaveText("12,000");
  await page.getByRole("button", { name: "Latest" }).click();
  await expect(shoal.tile("Rows read")).toHaveText("12,000");
  expect(requests).toEqual([page.url()]);
});

test("axes are columns or components, and keys reach the tooltips", async ({ page, shoal }) => {
  const rows = lines(600, (i) => `${(i % 2) * 100 + (i % 7)},${(i % 2) * 100 + (i % 5)},${i % 3}`);
  await shoal.report("cluster --method kmeans -k 2 --scale none", `a,b,c\n${rows}`);
  const map = shoal.card("Global view").getByRole("img").first();
  await expect(map).toContainText(/Component 1, 99\.9% of variance/);
  await page.getByLabel("Across").selectOption("c");
  await expect(map).toHaveAccessibleName(/^Clusters by c and Component 2/);
  await map.press("ArrowRight");
  await expect(page.getByRole("tooltip")).toContainText("Cluster 0weight 300 (50%)");
  await map.press("Escape");
  await expect(page.getByRole("tooltip")).toBeHidden();
  await map.locator(".exemplar").last().hover({ force: true });
  await expect(page.getByRole("tooltip")).toContainText("Cluster 1");
});

test("outliers are marked", async ({ shoal }) => {
  const rows = lines(300, (i) => `${Math.sin(i)},${Math.sin(i * i)}`);
  await shoal.report("cluster", `x,y\n${rows}400,0\n0,-400\n`);
  const marks = shoal.card("Global view").locator(".outliers");
  await expect(marks).toHaveAttribute("d", /^(M[^M]+){2}$/);
});

test("clusters whose ids share a colour are still told apart", async ({ shoal }) => {
  const clusters = [2, 12, 22].map((id) => ({ id, weight: 1, center: [id] }));
  await shoal.report("watch", JSON.stringify({ rows: 3, columns: ["x"], clusters }));
  const discs = shoal.card("Global view").locator(".exemplar");
  await expect(discs).toHaveCount(3);
  const fills = await discs.evaluateAll((all) => all.map((disc) => getComputedStyle(disc).fill));
  expect(new Set(fills).size).toBe(3);
});

test("statistics have lines, bars, a pie and a histogram", async ({ page, shoal }) => {
  await shoal.report("stats --by town", TOWNS);
  await expect(shoal.card("Over time").locator(".line")).toHaveCount(2);
  await expect(shoal.card("Side by side")).toContainText("north2south20mean of rain");
  await expect(shoal.card("Shares")).toContainText("north33.3%south66.7%");
  await expect(shoal.card("Histogram")).toContainText("sampled rows");
  await page.getByLabel("Column", { exact: true }).selectOption("wind");
  await page.getByLabel("Statistic", { exact: true }).selectOption("max");
  await page.getByRole("button", { name: "north" }).click();
  await expect(shoal.card("Side by side").locator("svg")).toHaveText("south49max of wind");
  await expect(shoal.card("All figures").locator("tbody tr")).toHaveCount(2);

  await shoal.report("stats --stats histogram,top --bins 7 --columns wind", TOWNS);
  await expect(shoal.card("Histogram").locator("rect")).toHaveCount(7);
  await expect(shoal.card("Most frequent values")).toContainText("1,040");
});

test("each tumbling window is a point in time", async ({ shoal }) => {
  const rows = lines(600, (i) => `${1700000400 + i * 6},${Math.floor(i / 100)}`);
  await shoal.report("stats --time t --window 10m --tumble", `t,x\n${rows}`);
  await expect(shoal.card("Over time")).toContainText("End of window");
  await expect(shoal.card("Histogram")).toContainText("From 100 recent rows");
  await expect(shoal.card("Over time").locator(".line")).toHaveAttribute(
    "d",
    /^M[^L]+(L[^L]+){5}$/,
  );
});

test("estimates converge within their intervals", async ({ shoal }) => {
  shoal.write("big.csv", "x\n" + lines(1e5, (i) => `${1000 + ((i * i) % 97)}.123456`).repeat(20));
  await shoal.report("stats big.csv --stats mean --until-error 5%");
  await expect(shoal.tile("Estimate, within")).toContainText("%");
  await expect(shoal.card("Over time").locator(".band")).toHaveCount(1);
  await expect(shoal.card("All figures")).toContainText(/1,04\d \(1,04\d to 1,04\d\)/);
});

test("a sample shows its rows, its round and each site's share", async ({ shoal }) => {
  for (const site of ["a", "b"])
    shoal.write(`${site}.csv`, "n,say\n" + lines(900, (i) => `${i},"x,y"`));
  await shoal.report("sample a.csv b.csv --size 20 --seed 1");
  await expect(shoal.tile("Round")).toHaveText(/^[5-7]$/);
  await expect(shoal.card("Each site's share").locator("rect")).toHaveCount(2);
  await expect(shoal.card("The sample").getByRole("cell", { name: "x,y" })).toHaveCount(20);
});

test("a partition shows each node's load", async ({ shoal }) => {
  await shoal.report(
    "partition -k 5 --nodes 3 --out nodes",
    shoal.run("generate blobs --rows 1500"),
  );
  await expect(shoal.card("Load per node").locator("rect")).toHaveCount(3);
  await expect(shoal.tile("Peak load")).toHaveText(/^1\d\d(\.\d)?%$/);
});

test("the page fits a narrow screen, in either theme", async ({ page, shoal }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const job of ["cluster --sites 2", "stats --by town", "sample --size 9"]) {
    await shoal.report(job, TOWNS);
    await expect(shoal.tile("Rows read")).toHaveText("3,000");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 20, 27)");
  await page.getByRole("button", { name: "Use the light theme" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(244, 246, 249)");
});
