/** A drawing with axes and tooltips, which a pointer or the arrow keys can explore. */
import { minIndex } from "d3-array";
import { axisBottom, axisLeft } from "d3-axis";
import { scaleLinear, scaleLog, scaleUtc, type ScaleContinuousNumeric } from "d3-scale";
import { select, type Selection } from "d3-selection";
import { brief, shorten } from "../format";
import { byId, make } from "../widgets";

export const LETTER = 6.8;
const REACH = 60;

export type Range = [number, number];
export type Scale = ScaleContinuousNumeric<number, number>;
type Layer = Selection<SVGGElement, unknown, null, undefined>;

export interface Axis {
  label: string;
  range: Range;
  /** Counts have whole ticks, times are seconds since 1970, and a bare axis has no ticks. */
  kind?: "count" | "log" | "time" | "bare";
}

interface Spot {
  x: number;
  y: number;
  tell(): string[];
}

function scaleOf({ range: [low, high], kind }: Axis, pixels: Range): Scale {
  const margin = low === high ? Math.abs(low) / 20 || 1 : 0;
  return (kind === "log" ? scaleLog : scaleLinear)([low - margin, high + margin], pixels);
}

function ticksOf(axis: Axis, scale: Scale, wanted: number): Map<number, string> {
  if (axis.kind === "bare") return new Map();
  if (axis.kind === "log") {
    const leads = wanted > 5 ? /^[125]/ : /^1/;
    const round = scale.ticks().filter((tick) => leads.test(String(tick)));
    return new Map(round.map((tick) => [tick, brief(tick)]));
  }
  if (axis.kind === "time") {
    const dates = scaleUtc(
      scale.domain().map((seconds) => seconds * 1000),
      [0, 1],
    );
    return new Map(dates.ticks(wanted).map((date) => [+date / 1000, dates.tickFormat()(date)]));
  }
  const ticks = scale.ticks(wanted).filter((tick) => axis.kind !== "count" || tick % 1 === 0);
  const size = Math.max(...ticks.map(Math.abs));
  const rounded = size >= 1e4 && ticks.every((tick) => +tick.toPrecision(3) === tick);
  const write = rounded ? brief : scale.tickFormat(wanted, size < 1e-4 ? "~e" : ",f");
  return new Map(ticks.map((tick) => [tick, write(tick)]));
}

export class Chart {
  readonly node = make("div", "chart");
  width = 0;
  height = 0;
  private readonly svg = select(this.node).append("svg");
  private layer: Layer = this.svg.append<SVGGElement>("g");
  private readonly mark = this.svg.append("circle").attr("class", "mark");
  private spots: Spot[] = [];
  private pointer: Range | undefined;
  private step = -1;
  private leaders = 0;

  constructor() {
    this.node.tabIndex = 0;
    this.node.setAttribute("role", "img");
    this.node.onpointermove = this.node.onpointerdown = (event): void => {
      const box = this.node.getBoundingClientRect();
      this.pointer = [event.clientX - box.left, event.clientY - box.top];
      this.tell();
    };
    this.node.onpointerleave = this.node.onblur = this.leave.bind(this);
    this.node.onkeydown = (event): void => {
      if (event.key === "Escape") this.leave();
      if (event.key !== "ArrowRight" && event.key !== "ArrowLeft") return;
      event.preventDefault();
      const move = event.key === "ArrowRight" ? 1 : -1;
      this.step = Math.max(0, Math.min(this.step + move, this.spots.length - 1));
      this.pointer = undefined;
      this.tell();
    };
  }

  /** Starts a new drawing. An open tooltip follows it once it is complete. */
  begin(height: number, description: string): void {
    this.width = this.node.clientWidth;
    this.height = height;
    this.spots = [];
    this.leaders = 0;
    this.node.setAttribute("aria-label", `${description}. Arrow keys read its values.`);
    this.svg.attr("width", "100%").attr("height", height);
    this.layer.remove();
    this.layer = this.svg.insert<SVGGElement>("g", ".mark");
    if (this.pointer || this.step >= 0) queueMicrotask(this.tell.bind(this));
  }

  axes(across: Axis, up: Axis, top = 10): { x: Scale; y: Scale } {
    const bottom = this.height - 38;
    const y = scaleOf(up, [bottom, top]);
    const yTicks = ticksOf(up, y, Math.max(this.height / 60, 3));
    const left = 28 + LETTER * Math.max(0, ...[...yTicks.values()].map((text) => text.length));
    const x = scaleOf(across, [left, this.width - 18]);
    const xTicks = ticksOf(across, x, Math.max(this.width / 120, 3));
    const rule = (
      at: typeof axisLeft<number>,
      scale: Scale,
      ticks: Map<number, string>,
      size: number,
    ): Layer =>
      this.layer.append("g").call(
        at(scale)
          .tickValues([...ticks.keys()])
          .tickFormat((tick) => ticks.get(tick) ?? "")
          .tickSize(-size)
          .tickPadding(6),
      );
    rule(axisLeft, y, yTicks, this.width - 18 - left).attr("transform", `translate(${left},0)`);
    rule(axisBottom, x, xTicks, bottom - top).attr("transform", `translate(0,${bottom})`);
    this.text(
      shorten(across.label, this.width / 9),
      (left + this.width) / 2,
      this.height - 4,
      "strong middle",
    );
    this.add("text", "strong middle", {
      transform: `translate(11,${(top + bottom) / 2}) rotate(-90)`,
    }).textContent = shorten(up.label, bottom / 7);
    return { x, y };
  }

  add(
    tag: string,
    className: string,
    attributes: Record<string, string | number | null>,
  ): SVGElement {
    const shape = this.layer.append<SVGElement>(tag).attr("class", className);
    for (const [name, value] of Object.entries(attributes)) shape.attr(name, value);
    return shape.node() as SVGElement;
  }

  text(text: string, x: number, y: number, className = ""): void {
    this.add("text", className, { x, y }).textContent = text;
  }

  /** Stands in for a drawing that has nothing to show. */
  say(text: string): void {
    this.text(text, this.width / 2, this.height / 2, "middle");
  }

  /** Adds a place with a tooltip. The arrow keys reach leading ones first. */
  spot(x: number, y: number, tell: () => string[], leading = false): void {
    this.spots.splice(leading ? this.leaders++ : this.spots.length, 0, { x, y, tell });
  }

  private leave(): void {
    this.pointer = undefined;
    this.step = -1;
    this.tell();
  }

  private nearest([x, y]: Range): Spot | undefined {
    const distance = (spot: Spot): number => Math.hypot(spot.x - x, spot.y - y);
    const spot = this.spots[minIndex(this.spots, distance)];
    return spot && (distance(spot) < REACH || this.spots.length < 60) ? spot : undefined;
  }

  private tell(): void {
    const spot = this.pointer ? this.nearest(this.pointer) : this.spots[this.step];
    const tooltip = byId("tooltip");
    tooltip.hidden = !spot;
    this.mark.attr("r", spot ? 5 : 0);
    if (!spot) return;
    this.mark.attr("cx", spot.x).attr("cy", spot.y);
    tooltip.replaceChildren(...spot.tell().map((line) => make("div", "", line)));
    tooltip.style.left = "0";
    const box = this.node.getBoundingClientRect();
    const [x, y] = [box.left + spot.x, box.top + spot.y];
    const left = x + tooltip.offsetWidth + 30 < innerWidth ? x + 14 : x - tooltip.offsetWidth - 14;
    tooltip.style.left = `${Math.max(left, 4)}px`;
    tooltip.style.top = `${Math.max(Math.min(y + 10, innerHeight - tooltip.offsetHeight - 4), 4)}px`;
  }
}
