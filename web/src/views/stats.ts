import { bin, sum } from "d3-array";
import { drawBars, drawHistogram, drawPie, withInterval, type Bar } from "../charts/bars";
import { Chart, type Range } from "../charts/chart";
import { drawLines, type Reading } from "../charts/lines";
import { count, groupName, isNumber, percent } from "../format";
import type { Frame, Histogram, Points, Result, StatsEntry } from "../messages";
import { Card, Choice, Table, type Scene, type Tile, type View } from "../widgets";
import { GroupPicker } from "./groups";

const NOT_FIGURES = ["group", "column", "histogram", "top", "top_error", "intervals", "shifted"];
const MOST_TABLE_ROWS = 200;
const BINS = 30;

interface Subject {
  column: string;
  statistic: string;
  /** The picked groups, with their colours. */
  groups: Map<string, number>;
}

function intervalOf(entry: StatsEntry, statistic: string): Range | undefined {
  const [low, high] = entry.intervals?.[statistic] ?? [];
  return isNumber(low) && isNumber(high) ? [low, high] : undefined;
}

function barsOf(entry: StatsEntry, statistic: string, name: string, colour: number): Bar[] {
  const value = entry[statistic];
  return isNumber(value) ? [{ name, value, colour, interval: intervalOf(entry, statistic) }] : [];
}

/** A statistic that adds up, as only those have shares. */
function additive(entries: StatsEntry[], preferred: string): string | undefined {
  const adds = (name: string): boolean =>
    ["sum", "count", "missing"].includes(name) &&
    entries.every((entry) => isNumber(entry[name]) && entry[name] >= 0);
  return [preferred, "count", "sum"].find(adds);
}

function placeOf(result: Result): number {
  return result.window?.unit === "seconds" ? result.window.end : result.rows;
}

/** Estimates lead up to the exact answer; the figures of the file's first part are left out. */
function course(frames: Frame[]): Result[] {
  const estimated = frames.some(({ result }) => result.estimate);
  const results = frames
    .map(({ result }) => result)
    .filter(
      (result, index) => !estimated || result.estimate === true || index === frames.length - 1,
    );
  return [...new Map(results.map((result) => [placeOf(result), result])).values()];
}

function binPoints(points: Points, at: number, group: string): Histogram | undefined {
  const values = points.values.filter(
    (value, index): value is number =>
      index % points.width === at &&
      value !== null &&
      groupName(points.groups?.[Math.floor(index / points.width)]) === group,
  );
  if (!values.length) return undefined;
  const bins = bin().thresholds(BINS)(values);
  const edges = [bins[0]?.x0 ?? 0, ...bins.map(({ x1 }) => x1 ?? 0)];
  return { edges, counts: bins.map(({ length }) => length) };
}

export class StatsView implements View {
  private readonly lines = new Chart();
  private readonly bars = new Chart();
  private readonly pie = new Chart();
  private readonly histogram = new Chart();
  private readonly top = new Chart();
  private readonly table = new Table();
  private readonly card = {
    lines: new Card("Over time", 12, this.lines.node),
    bars: new Card("Side by side", 4, this.bars.node),
    pie: new Card("Shares", 4, this.pie.node),
    histogram: new Card("Histogram", 4, this.histogram.node),
    top: new Card("Most frequent values", 12, this.top.node),
    table: new Card("All figures", 12, this.table.node),
  };
  readonly cards = Object.values(this.card);
  readonly sitesSpan = 12;
  private readonly column: Choice;
  private readonly statistic: Choice;
  private readonly group: Choice;
  private readonly picker: GroupPicker;

  constructor(redraw: () => void) {
    this.column = new Choice("Column", redraw);
    this.statistic = new Choice("Statistic", redraw);
    this.group = new Choice("Group", redraw);
    this.picker = new GroupPicker(redraw);
    this.card.lines.controls.append(this.column.node, this.statistic.node);
    this.card.histogram.controls.append(this.group.node);
    this.lines.node.before(this.picker.node);
  }

  tiles({ frame: { result } }: Scene): Tile[] {
    const entries = result.cut?.stats ?? result.stats?.length ?? 0;
    const tiles: Tile[] = [];
    if (result.stats?.[0]?.group !== undefined)
      tiles.push(["Groups", count(entries / (result.columns?.length ?? 1))]);
    if (result.estimate) tiles.push(["Estimate, within", `± ${percent(result.error)}`]);
    return tiles;
  }

  draw(scene: Scene): void {
    const { stats = [], columns = [] } = scene.frame.result;
    const statistics = Object.keys(stats[0] ?? {}).filter((key) => !NOT_FIGURES.includes(key));
    const grouped = stats[0]?.group !== undefined;
    const subject = {
      column: columns[this.column.pick(columns)] ?? "",
      statistic: statistics[this.statistic.pick(statistics, statistics.indexOf("mean"))] ?? "",
      groups: this.picker.pick([...new Set(stats.map(({ group }) => groupName(group)))]),
    };
    this.picker.node.hidden = this.group.node.hidden = !grouped;
    this.statistic.node.hidden = !statistics.length;
    const ofColumn = stats.filter(({ column }) => column === subject.column);
    const measure = grouped ? additive(ofColumn, subject.statistic) : undefined;
    const compares = stats.length > 1 && statistics.length > 0;
    const trio = [
      this.card.histogram.show(true),
      this.card.bars.show(compares),
      this.card.pie.show(!!measure),
    ];
    for (const card of [this.card.histogram, this.card.bars, this.card.pie])
      card.resize(12 / trio.filter(Boolean).length);
    if (measure) this.drawShares(ofColumn, subject, measure);
    this.drawCourse(scene, subject);
    if (compares) this.drawComparison(grouped ? ofColumn : stats, subject, grouped);
    this.drawValues(scene.frame, ofColumn, subject);
    const rows = stats.filter(({ group }) => subject.groups.has(groupName(group)));
    const cut =
      rows.length > MOST_TABLE_ROWS ? `The first ${MOST_TABLE_ROWS} of ${rows.length}.` : "";
    this.card.table.show(statistics.length > 0, cut);
    this.table.fill(
      [...(grouped ? [scene.status?.by ?? "Group"] : []), "Column", ...statistics],
      rows
        .slice(0, MOST_TABLE_ROWS)
        .map((entry) => [
          ...(grouped ? [groupName(entry.group)] : []),
          entry.column,
          ...statistics.map((name) => withInterval(entry[name], intervalOf(entry, name))),
        ]),
      grouped ? 2 : 1,
    );
  }

  private drawCourse({ frame, frames }: Scene, { column, statistic, groups }: Subject): void {
    const readings = new Map<string, Reading[]>([...groups.keys()].map((name) => [name, []]));
    const results = course(frames);
    for (const result of results)
      for (const entry of result.stats ?? []) {
        const value = entry[statistic];
        if (entry.column !== column || !isNumber(value)) continue;
        const reading = { at: placeOf(result), value, interval: intervalOf(entry, statistic) };
        readings.get(groupName(entry.group))?.push({ ...reading, flagged: entry.shifted === true });
      }
    const scope = frame.result.window
      ? "Each window's figure; a disc marks a shift."
      : "The figure so far.";
    const estimated = results.some(({ estimate }) => estimate);
    this.card.lines.show(
      true,
      estimated ? "Estimates from scattered blocks, with 95% intervals." : scope,
    );
    const series = [...groups].map(([name, colour]) => ({
      name,
      colour,
      readings: readings.get(name) ?? [],
    }));
    drawLines(this.lines, series, {
      label: `${statistic} of ${column}`,
      timed: frame.result.window?.unit === "seconds",
      cursor:
        frame.serial === frames[frames.length - 1]?.serial ? undefined : placeOf(frame.result),
    });
  }

  private drawComparison(entries: StatsEntry[], subject: Subject, grouped: boolean): void {
    const bars = entries.flatMap((entry) => {
      const name = grouped ? groupName(entry.group) : entry.column;
      const colour = grouped ? subject.groups.get(name) : name === subject.column ? 0 : -1;
      return colour === undefined ? [] : barsOf(entry, subject.statistic, name, colour);
    });
    this.card.bars.show(true, grouped ? "The picked groups." : "Each column, in its own units.");
    drawBars(this.bars, bars, subject.statistic + (grouped ? ` of ${subject.column}` : ""));
  }

  private drawShares(entries: StatsEntry[], { column, groups }: Subject, measure: string): void {
    this.card.pie.show(true, `The ${measure} of ${column}.`);
    const all = entries.flatMap((entry) => {
      const name = groupName(entry.group);
      return barsOf(entry, measure, name, groups.get(name) ?? -1);
    });
    const slices = all.filter(({ colour }) => colour >= 0);
    const rest = sum(all, ({ colour, value }) => (colour < 0 ? value : 0));
    if (rest) slices.push({ name: "others", value: rest, colour: -1 });
    drawPie(this.pie, slices, measure);
  }

  private drawValues(
    { result, points }: Frame,
    entries: StatsEntry[],
    { column, groups }: Subject,
  ): void {
    const names = [...groups.keys()];
    const name = names[this.group.pick(names)] ?? "";
    const colour = groups.get(name) ?? 0;
    const entry = entries.find(({ group }) => groupName(group) === name);
    const rough = points && binPoints(points, result.columns?.indexOf(column) ?? -1, name);
    const source = `From ${count(sum(rough?.counts ?? []))} ${points?.recent ? "recent" : "sampled"} rows. `;
    const advice = `${rough ? source : ""}--stats histogram counts every row.`;
    this.card.histogram.show(true, entry?.histogram === undefined ? advice : "");
    drawHistogram(this.histogram, entry?.histogram ?? rough, column, colour);
    const top = entry?.top?.map(({ value, count: rows }) => ({
      name: String(value),
      value: rows,
      colour,
    }));
    if (this.card.top.show(!!top, `Of ${column}, in ${name}.`))
      drawBars(this.top, top ?? [], "Rows");
  }
}
