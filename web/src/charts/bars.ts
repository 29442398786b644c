import { extent, max, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { arc, pie, type PieArcDatum } from "d3-shape";
import { figure, percent, shorten } from "../format";
import type { Histogram } from "../messages";
import { colour } from "../widgets";
import { LETTER, type Chart, type Range } from "./chart";

const MOST_BARS = 24;

export interface Bar {
  name: string;
  value: number;
  colour: number;
  interval?: Range | undefined;
  /** A value to compare with, drawn as a tick. */
  target?: number;
  details?: string[];
}

export function withInterval(value: unknown, interval: Range | undefined): string {
  return figure(value) + (interval ? ` (${figure(interval[0])} to ${figure(interval[1])})` : "");
}

export function drawBars(chart: Chart, all: Bar[], label: string, write = figure): void {
  const bars = all.slice(0, MOST_BARS);
  const step = Math.max(22, Math.min(36, 216 / bars.length));
  chart.begin(Math.max(bars.length * step + 26, 80), `Bars of ${label}`);
  if (!bars.length) {
    chart.say("No values yet");
    return;
  }
  const letters = Math.min(max(bars, (bar) => bar.name.length) ?? 0, chart.width / 3 / LETTER);
  const left = letters * (LETTER + 0.6) + 12;
  const right = chart.width - 12 - LETTER * (max(bars, (bar) => write(bar.value).length) ?? 0);
  const ends = (bar: Bar): number[] => [0, bar.value, bar.target ?? 0, ...(bar.interval ?? [])];
  const [low = 0, high = 0] = extent(bars.flatMap(ends));
  const x = scaleLinear([low, high > low ? high : low + 1], [left, right]);
  bars.forEach((bar, index) => {
    const y = (index + 0.5) * step;
    const [from, to] = [x(Math.min(bar.value, 0)), x(Math.max(bar.value, 0))];
    const size = {
      x: from,
      width: Math.max(to - from, 1),
      y: y - step * 0.33,
      height: step * 0.66,
    };
    chart.add("rect", `fill ${colour(bar.colour)}`, { ...size, rx: 3 });
    const tick = (at: number, half: number): string => `M${x(at)},${y - half}v${2 * half}`;
    if (bar.target !== undefined)
      chart.add("path", "whisker", { d: tick(bar.target, step * 0.44) });
    if (bar.interval) {
      const [a, b] = bar.interval;
      chart.add("path", "whisker", { d: `${tick(a, 4)}${tick(b, 4)}M${x(a)},${y}H${x(b)}` });
    }
    chart.text(shorten(bar.name, letters), left - 8, y + 4, "strong end");
    chart.text(write(bar.value), x(Math.max(...ends(bar))) + 6, y + 4);
    const value = bar.interval ? withInterval(bar.value, bar.interval) : write(bar.value);
    chart.spot((from + to) / 2, y, () => [bar.name, `${label}: ${value}`, ...(bar.details ?? [])]);
  });
  const more = all.length > bars.length ? ` (first ${bars.length} of ${all.length})` : "";
  chart.text(
    shorten(label, chart.width / 9) + more,
    chart.width / 2,
    chart.height - 4,
    "strong middle",
  );
}

export function drawPie(chart: Chart, slices: Bar[], label: string): void {
  chart.begin(Math.max(240, slices.length * 20), `Pie of ${label}`);
  const total = sum(slices, (slice) => slice.value);
  if (!total) {
    chart.say("No values yet");
    return;
  }
  const radius = Math.min(chart.width * 0.24, 104);
  const [x, y] = [radius + 4, chart.height / 2];
  const shape = arc<PieArcDatum<Bar>>()
    .innerRadius(radius * 0.55)
    .outerRadius(radius);
  const pieces = pie<Bar>()
    .sort(null)
    .value((slice) => slice.value)(slices);
  pieces.forEach((piece, index) => {
    const { name, value } = piece.data;
    const tint = colour(piece.data.colour);
    const [dx, dy] = shape.centroid(piece);
    const [left, top] = [2 * radius + 26, y + (index + 0.5 - slices.length / 2) * 20];
    chart.add("path", `slice ${tint}`, { d: shape(piece), transform: `translate(${x},${y})` });
    chart.add("circle", `fill ${tint}`, { cx: left, cy: top, r: 5 });
    chart.text(shorten(name, (chart.width - left - 50) / LETTER), left + 11, top + 4, "strong");
    chart.text(percent(value / total), chart.width - 1, top + 4, "end");
    chart.spot(x + dx, y + dy, () => [name, `${label}: ${figure(value)}`, percent(value / total)]);
  });
}

export function drawHistogram(
  chart: Chart,
  bins: Histogram | undefined,
  column: string,
  tint: number,
): void {
  chart.begin(240, `Histogram of ${column}`);
  if (!bins) {
    chart.say("No values to draw");
    return;
  }
  const { edges, counts } = bins;
  const { x, y } = chart.axes(
    { label: column, range: extent(edges) as Range },
    { label: "Rows", range: [0, (max(counts) ?? 1) * 1.05], kind: "count" },
  );
  counts.forEach((rows, index) => {
    const [low = 0, high = 0] = edges.slice(index, index + 2);
    const size = { x: x(low), width: Math.max(x(high) - x(low) - 1, 1), y: y(rows) };
    chart.add("rect", `fill ${colour(tint)}`, { ...size, height: y(0) - y(rows) });
    const tell = (): string[] => [`${figure(low)} to ${figure(high)}`, `${figure(rows)} rows`];
    chart.spot(x((low + high) / 2), y(rows), tell);
  });
}
