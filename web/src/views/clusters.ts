import { range, sort, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { drawBars } from "../charts/bars";
import { Chart, type Axis } from "../charts/chart";
import { dotsOf, drawClusters, drawDots, type Dot, type Place } from "../charts/scatter";
import { drawStream, eventText } from "../charts/stream";
import { count, distinguish, figure, percent } from "../format";
import type { Cluster, Frame, Result } from "../messages";
import { colourClusters, tintOf } from "../palette";
import { Components, Limits } from "../projection";
import { Card, Choice, Table, make, swatch, type Scene, type Tile, type View } from "../widgets";

const MOST_PANELS = 12;
const MOST_PROFILES = 100;
const MOST_PROFILE_COLUMNS = 64;

interface Direction extends Axis {
  of(row: number[]): number;
}

/** The centre and spread of all clusters together, in one column. */
function overall(clusters: Cluster[], at: number): { mean: number; spread: number } {
  const total = sum(clusters, ({ weight }) => weight);
  const mean = sum(clusters, ({ weight, center }) => weight * (center[at] ?? 0)) / total;
  const error = ({ weight, center, spread }: Cluster): number =>
    weight * (((center[at] ?? 0) - mean) ** 2 + (spread?.[at] ?? 0) ** 2);
  return { mean, spread: Math.sqrt(sum(clusters, error) / total) };
}

function fillProfiles(table: Table, { clusters = [], columns = [] }: Result): void {
  const total = sum(clusters, ({ weight }) => weight);
  const names = columns.slice(0, MOST_PROFILE_COLUMNS);
  const usual = names.map((_, at) => overall(clusters, at));
  const heat = (cluster: Cluster, at: number): Node => {
    const { mean = 0, spread = 0 } = usual[at] ?? {};
    const score = spread ? ((cluster.center[at] ?? 0) - mean) / spread : 0;
    const cell = make("td", `heat ${score > 0 ? "c1" : "c0"}`, figure(cluster.center[at]));
    cell.style.setProperty("--heat", `${Math.min(Math.abs(score) * 28, 55)}%`);
    cell.title = `spread ${figure(cluster.spread?.[at])}; all rows: ${figure(mean)}`;
    return cell;
  };
  const heaviest = sort(clusters, ({ weight }) => -weight).slice(0, MOST_PROFILES);
  const rows = sort(heaviest, ({ id }) => id).map((cluster) => [
    swatch(tintOf(cluster.id), String(cluster.id)),
    figure(cluster.weight),
    percent(cluster.weight / total),
    ...names.map((_, at) => heat(cluster, at)),
  ]);
  table.fill(["Cluster", "Weight", "Share", ...names], rows);
}

export class ClusterView implements View {
  private readonly map = new Chart();
  private readonly stream = new Chart();
  private readonly loads = new Chart();
  private readonly profiles = new Table();
  private readonly events = new Table();
  private readonly panels = make("div", "panels");
  private readonly siteCharts: { title: HTMLElement; chart: Chart }[] = [];
  private readonly card = {
    loads: new Card("Load per node", 12, this.loads.node),
    map: new Card("Global view", 7, this.map.node),
    sites: new Card("Each site's view", 5, this.panels),
    stream: new Card("Weights over time", 12, this.stream.node),
    profiles: new Card("Cluster profiles", 12, this.profiles.node),
    events: new Card("Events", 6, this.events.node),
  };
  readonly cards = Object.values(this.card);
  readonly sitesSpan = 6;
  private readonly choices: [Choice, Choice];
  private readonly measure: Choice;
  private readonly limits = [new Limits(), new Limits()] as const;
  private readonly components = new Components();
  private fitted: Frame | undefined;
  private mapShown = false;

  constructor(private readonly redraw: () => void) {
    this.choices = [new Choice("Across", redraw), new Choice("Up", redraw)];
    this.measure = new Choice("Show", redraw);
    this.card.map.controls.append(...this.choices.map(({ node }) => node));
    this.card.stream.controls.append(this.measure.node);
  }

  tiles({ frame: { result } }: Scene): Tile[] {
    const tiles: Tile[] = [["Clusters", count(result.cut?.clusters ?? result.clusters?.length)]];
    if (result.nodes) tiles.push(["Peak load", percent(result.peak_load)]);
    if (result.outliers) tiles.push(["Outliers set aside", count(result.outliers)]);
    if (result.truth) tiles.push(["Agreement (ARI)", figure(result.truth.ari)]);
    return tiles;
  }

  draw(scene: Scene): void {
    const { result, points } = scene.frame;
    const dots = dotsOf(scene.frame);
    colourClusters(scene.frames);
    const rows = `${points?.recent ? "Recent" : "Sampled"} rows · × outliers · `;
    const several = (result.site_clusters?.length ?? 0) > 1;
    this.card.sites.show(several, "Discs are the site's centres; dashed rings the global ones.");
    this.card.map.show(true, `${dots.length ? rows : ""}● exemplars by weight`);
    const across = this.direction(0, scene, dots);
    const up = this.direction(1, scene, dots);
    this.drawMap(result, dots, across, up);
    if (!this.mapShown) {
      // The first picture does not wait for the other cards.
      this.mapShown = true;
      this.card.loads.show(!!result.nodes);
      setTimeout(this.redraw);
      return;
    }
    if (several) this.drawSites(result, dots, across, up);
    drawStream(this.stream, scene, this.measure.pick(["Shares", "Weights"]) === 0);
    this.card.profiles.show(
      true,
      "Centres by column: orange above the mean of all rows, blue below.",
    );
    fillProfiles(this.profiles, result);
    const events = [...(result.events ?? [])].reverse();
    this.card.events.show(
      true,
      events.length ? "" : "No cluster has been born, ended, merged or split.",
    );
    this.events.fill(
      ["Event", "After rows"],
      events.map((event) => [
        swatch(tintOf(event.id), `Cluster ${eventText(event)}`),
        count(event.rows),
      ]),
    );
    const moved = `The tick marks a fair share. ${count(result.rows_moved)} rows were moved.`;
    if (this.card.loads.show(!!result.nodes, moved)) this.drawLoads(result);
  }

  /** Components come from the newest frame, so the slider moves the rows and not the axes. */
  private fitComponents({ frame, frames }: Scene): void {
    const newest = frames[frames.length - 1] ?? frame;
    if (newest === this.fitted) return;
    this.fitted = newest;
    const rows = dotsOf(newest).flatMap(({ row, outlier }) => (outlier ? [] : [row]));
    const centres = (newest.result.clusters ?? []).map(({ center }) => center);
    this.components.fit([...rows, ...centres], newest.result.scale === "standard");
  }

  private direction(side: 0 | 1, scene: Scene, dots: Dot[]): Direction {
    const { columns = [], clusters = [] } = scene.frame.result;
    const width = columns.length;
    const names = width > 1 ? [...columns, "Principal 1", "Principal 2"] : columns;
    const chosen = this.choices[side].pick(
      names,
      width > 2 ? width + side : Math.min(side, width - 1),
    );
    this.choices[side].node.hidden = width < 2;
    if (width < 2 && side === 1) {
      const scatter = ([value = 0]: number[]): number => Math.sin(value * 1e6);
      return { label: "", range: [-2, 2], kind: "bare", of: scatter };
    }
    const component = chosen - width;
    if (component >= 0) this.fitComponents(scene);
    const of = (row: number[]): number =>
      component >= 0 ? this.components.along(component, row) : (row[chosen] ?? 0);
    const share = percent(this.components.explained[component]);
    const label = columns[chosen] ?? `Component ${component + 1}, ${share} of variance`;
    const centres = clusters.map(({ exemplar, center }) => of(exemplar ?? center));
    const values = dots.map(({ row }) => of(row));
    return { label, of, range: this.limits[side].around(chosen, centres, values) };
  }

  private drawMap(
    { clusters = [], columns = [] }: Result,
    dots: Dot[],
    across: Direction,
    up: Direction,
  ): void {
    this.map.begin(innerWidth < 640 ? 320 : 410, `Clusters by ${across.label} and ${up.label}`);
    if (!clusters.length) {
      this.map.say("No clusters yet");
      return;
    }
    const { x, y } = this.map.axes(across, up);
    x.clamp(true);
    y.clamp(true);
    const place: Place = (row) => [x(across.of(row)), y(up.of(row))];
    drawDots(this.map, dots, place, columns);
    drawClusters(this.map, clusters, place, columns);
  }

  private drawSites(result: Result, dots: Dot[], across: Direction, up: Direction): void {
    const { clusters = [], columns = [], site_clusters: all = [] } = result;
    const names = distinguish(all.slice(0, MOST_PANELS).map(({ site }) => site));
    this.panels.classList.toggle("few", names.length <= 4);
    if (this.siteCharts.length !== names.length) {
      const fresh = range(names.length).map(() => ({ title: make("h3"), chart: new Chart() }));
      this.siteCharts.splice(0, Infinity, ...fresh);
      this.panels.replaceChildren(
        ...fresh.map(({ title, chart }) => make("figure", "", title, chart.node)),
      );
    }
    this.siteCharts.forEach(({ title, chart }, index) => {
      title.textContent = names[index] ?? "";
      chart.begin(Math.min(180, chart.node.clientWidth), `Clusters at ${title.textContent}`);
      const { width, height } = chart;
      const x = scaleLinear(across.range, [6, width - 6]).clamp(true);
      const y = scaleLinear(up.range, [height - 6, 6]).clamp(true);
      const place: Place = (row) => [x(across.of(row)), y(up.of(row))];
      drawDots(
        chart,
        dots.filter(({ site }) => site === index),
        place,
        columns,
      );
      drawClusters(chart, all[index]?.clusters ?? [], place, columns);
      for (const [cx, cy] of clusters.map(({ center }) => place(center)))
        chart.add("circle", "ring", {
          cx,
          cy,
          r: 14 / Math.max(1, Math.sqrt(clusters.length / 6)),
        });
    });
  }

  private drawLoads({ nodes = [] }: Result): void {
    const bars = nodes.map(({ node, rows, load, clusters }) => ({
      name: `Node ${node}`,
      value: rows,
      colour: -1,
      ...(load ? { target: rows / load } : {}),
      details: [`${percent(load)} of its fair share`, `clusters: ${clusters.join(", ") || "none"}`],
    }));
    drawBars(this.loads, bars, "Rows");
  }
}
