/** The clusters' weights over the run, with its events. */
import { extent, max, rollup, sort, sum } from "d3-array";
import { area, curveMonotoneX, stack, stackOffsetSilhouette, type SeriesPoint } from "d3-shape";
import { count, figure, percent } from "../format";
import type { ClusterEvent, Frame } from "../messages";
import { tintOf } from "../palette";
import { colour, type Scene } from "../widgets";
import { LETTER, type Chart, type Range, type Scale } from "./chart";

const MOST_LAYERS = 40;
const TOP = 24;
const OTHERS = -1;

interface Column {
  rows: number;
  total: number;
  weights: Map<number, number>;
}

export function eventText(event: ClusterEvent): string {
  const into = event.into === undefined ? "" : ` into ${event.into}`;
  const from = event.from === undefined ? "" : ` from ${event.from}`;
  return `${event.id} ${event.kind}${into}${from}`;
}

function heaviest(frames: Frame[]): Set<number> {
  const clusters = frames.flatMap(({ result }) => result.clusters ?? []);
  const totals = rollup(
    clusters,
    (same) => sum(same, ({ weight }) => weight),
    ({ id }) => id,
  );
  return new Set(
    sort(totals, ([, total]) => -total)
      .slice(0, MOST_LAYERS)
      .map(([id]) => id),
  );
}

function columnOf({ result }: Frame, drawn: Set<number>): Column {
  const weights = rollup(
    result.clusters ?? [],
    (same) => sum(same, ({ weight }) => weight),
    ({ id }) => (drawn.has(id) ? id : OTHERS),
  );
  return { rows: result.rows, total: sum(weights.values()), weights };
}

function drawEvents(chart: Chart, events: ClusterEvent[], x: Scale): void {
  const [left = 0] = x.range();
  let free = left;
  for (const event of events) {
    const at = x(event.rows);
    const founding = event.kind === "born" && event.rows === events[0]?.rows && events[0].id === 0;
    if (at <= left || founding) continue;
    const text = eventText(event);
    const half = (text.length * LETTER) / 2;
    const middle = Math.min(at, chart.width - half);
    const room = middle - half >= free;
    chart.add("path", "event", { d: `M${at},${TOP - 6}V${room ? chart.height - 38 : TOP + 4}` });
    chart.spot(at, TOP - 6, () => [`Cluster ${text}`, `after ${count(event.rows)} rows`]);
    if (!room) continue;
    chart.text(text, middle, TOP - 11, "strong middle");
    free = middle + half + 8;
  }
}

export function drawStream(chart: Chart, { frame, frames }: Scene, shares: boolean): void {
  chart.begin(230, "Stream graph of the clusters' weights");
  const drawn = heaviest(frames);
  const latest = new Map(frames.map((each) => [each.result.rows, each]));
  const columns = [...latest.values()]
    .map((each) => columnOf(each, drawn))
    .filter(({ total }) => total > 0);
  const [first] = columns;
  if (!first) {
    chart.say("No clusters yet");
    return;
  }
  if (columns.length === 1) columns.unshift({ ...first, rows: 0 });
  const layers = stack<Column, number>()
    .keys([...sort(drawn), OTHERS])
    .value((column, id) => (column.weights.get(id) ?? 0) / (shares ? column.total : 1))
    .offset(stackOffsetSilhouette)(columns);
  const half = shares ? 0.5 : (max(columns, ({ total }) => total) ?? 1) / 2;
  const { x, y } = chart.axes(
    { label: "Rows read", range: extent(columns, ({ rows }) => rows) as Range, kind: "count" },
    { label: shares ? "Share of weight" : "Weight", range: [half, -half], kind: "bare" },
    TOP,
  );
  const shape = area<SeriesPoint<Column>>(
    ({ data }) => x(data.rows),
    ([low]) => y(low),
    ([, high]) => y(high),
  );
  for (const layer of layers) {
    const present = layer.filter(([low, high]) => high > low);
    const middle = present[Math.floor((present.length - 1) / 2)];
    if (!middle) continue;
    chart.add("path", `layer ${colour(tintOf(layer.key))}`, {
      d: shape.curve(curveMonotoneX)(layer),
    });
    const name = layer.key === OTHERS ? "others" : String(layer.key);
    if (y(middle[1]) - y(middle[0]) > 14 && present.length > 2)
      chart.text(name, x(middle.data.rows), y((middle[0] + middle[1]) / 2) + 4, "halo middle");
    for (const { 0: low, 1: high, data } of present) {
      const weight = data.weights.get(layer.key) ?? 0;
      chart.spot(x(data.rows), y((low + high) / 2), () => [
        `Cluster ${name}`,
        `weight ${figure(weight)} (${percent(weight / data.total)})`,
        `after ${count(data.rows)} rows`,
      ]);
    }
  }
  const newest = frames[frames.length - 1];
  drawEvents(chart, newest?.result.events ?? [], x);
  if (frame.serial !== newest?.serial)
    chart.add("path", "cursor", { d: `M${x(frame.result.rows)},${TOP}V${chart.height - 38}` });
}
