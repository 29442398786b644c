import { group, sum } from "d3-array";
import { figure, percent } from "../format";
import type { Cluster, Frame } from "../messages";
import { tintOf } from "../palette";
import { colour } from "../widgets";
import type { Chart } from "./chart";

const MOST_LINES = 12;
const MOST_NAMED = 40;

export interface Dot {
  row: number[];
  cluster: number;
  site: number;
  outlier: boolean;
}

/** Where a row is drawn, in pixels. */
export type Place = (row: number[]) => [number, number];

/** The frame's rows that have a cluster or are outliers. */
export function dotsOf({ points }: Frame): Dot[] {
  if (!points?.clusters) return [];
  const outliers = new Set(points.outliers);
  return points.clusters.flatMap((cluster, index) => {
    const row = points.values.slice(index * points.width, (index + 1) * points.width);
    const dot = { cluster, site: points.sites?.[index] ?? 0, outlier: outliers.has(index) };
    return row.includes(null) ? [] : [{ ...dot, row: row as number[] }];
  });
}

function rowLines(row: number[], columns: string[]): string[] {
  return row.slice(0, MOST_LINES).map((value, at) => `${columns[at] ?? ""}: ${figure(value)}`);
}

export function drawDots(chart: Chart, dots: Dot[], place: Place, columns: string[]): void {
  for (const [cluster, same] of group(dots, (dot) => (dot.outlier ? null : dot.cluster))) {
    const mark = cluster === null ? "m-3,-3l6,6m0,-6l-6,6" : "h0";
    const marks = same.map((dot) => {
      const [x, y] = place(dot.row);
      const title = `${dot.outlier ? "Outlier near" : "Row of"} cluster ${dot.cluster}`;
      chart.spot(x, y, () => [title, ...rowLines(dot.row, columns)]);
      return `M${x.toFixed(1)},${y.toFixed(1)}${mark}`;
    });
    chart.add("path", cluster === null ? "outliers" : `dots ${colour(tintOf(cluster))}`, {
      d: marks.join(""),
    });
  }
}

/** Discs whose areas follow the weights. They lie above the dots, yet come first for the keys. */
export function drawClusters(
  chart: Chart,
  clusters: Cluster[],
  place: Place,
  columns: string[],
): void {
  const total = sum(clusters, ({ weight }) => weight) || 1;
  const large = chart.height > 300;
  for (const { id, weight, center, exemplar } of clusters) {
    const [cx, cy] = place(exemplar ?? center);
    const r = Math.max((large ? 26 : 14) * Math.sqrt(weight / total), 3);
    chart.add("circle", `exemplar ${colour(tintOf(id))}`, { cx, cy, r });
    if (large && clusters.length <= MOST_NAMED)
      chart.text(String(id), cx, r > 7 ? cy + 4 : cy - r - 3, "halo middle");
    const tell = (): string[] => [
      `Cluster ${id}`,
      `weight ${figure(weight)} (${percent(weight / total)})`,
      ...rowLines(exemplar ?? center, columns),
    ];
    chart.spot(cx, cy, tell, true);
  }
}
