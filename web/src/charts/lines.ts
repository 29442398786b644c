import { extent } from "d3-array";
import { area, curveLinear, curveStepAfter, line } from "d3-shape";
import { count, moment } from "../format";
import { colour } from "../widgets";
import { withInterval } from "./bars";
import type { Axis, Chart, Range } from "./chart";

export interface Reading {
  at: number;
  value: number;
  interval?: Range | undefined;
  flagged?: boolean;
}

export interface Series {
  name: string;
  colour: number;
  readings: Reading[];
}

export interface LineStyle {
  label: string;
  /** Whether places are times or counts of rows. */
  timed?: boolean;
  stepped?: boolean;
  /** The place of the frame on show, if it is not the newest. */
  cursor?: number | undefined;
}

export function drawLines(chart: Chart, all: Series[], style: LineStyle): void {
  chart.begin(270, `Lines of ${style.label}`);
  const readings = all.flatMap((series) => series.readings);
  const [low, high] = extent(readings.flatMap(({ value, interval }) => interval ?? [value]));
  if (low === undefined) {
    chart.say("No values yet");
    return;
  }
  const range = extent(readings, ({ at }) => at) as Range;
  // Estimates come at ever longer steps, and change most at first.
  const converges = readings.some(({ interval }) => interval) && range[1] > 10 * range[0];
  const across: Axis = style.timed
    ? { label: "End of window (UTC)", range, kind: "time" }
    : { label: "Rows read", range, kind: converges ? "log" : "count" };
  const margin = (high - low) * 0.06;
  const up: Axis = { label: style.label, range: [low - margin, high + margin] };
  const { x, y } = chart.axes(across, style.stepped ? { ...up, kind: "count" } : up);
  const band = area<Reading>()
    .x(({ at }) => x(at))
    .y0(({ interval, value }) => y(interval?.[0] ?? value))
    .y1(({ interval, value }) => y(interval?.[1] ?? value));
  const stroke = line<Reading>(
    ({ at }) => x(at),
    ({ value }) => y(value),
  );
  stroke.curve(style.stepped ? curveStepAfter : curveLinear);
  for (const series of all) {
    const tint = colour(series.colour);
    if (series.readings.some(({ interval }) => interval))
      chart.add("path", `band ${tint}`, { d: band(series.readings) });
    chart.add("path", `line ${tint}`, { d: stroke(series.readings) });
    series.readings.forEach(({ at, value, interval, flagged }, index) => {
      const place = { cx: x(at), cy: y(value) };
      if (flagged) chart.add("circle", `exemplar ${tint}`, { ...place, r: 5 });
      else if (index === series.readings.length - 1)
        chart.add("circle", `fill ${tint}`, { ...place, r: 3.5 });
      chart.spot(place.cx, place.cy, () => [
        series.name,
        `${style.label}: ${withInterval(value, interval)}`,
        style.timed ? moment(at) : `after ${count(at)} rows`,
        ...(flagged ? ["Shifted from earlier windows"] : []),
      ]);
    });
  }
  if (style.cursor !== undefined && style.cursor >= range[0])
    chart.add("path", "cursor", { d: `M${x(style.cursor)},10V${chart.height - 38}` });
}
