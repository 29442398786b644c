/** From rows to a plane: columns or principal components, with limits that hold still. */
import { deviation, extent, mean, quantile, sum } from "d3-array";
import type { Range } from "./charts/chart";

const ROUNDS = 40;
/** The cosine between two rounds' directions. */
const SETTLED = 1 - 1e-5;

function dot(a: number[], b: number[]): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

function addTo(target: number[], other: number[], factor: number): void {
  for (let at = 0; at < other.length; at++)
    target[at] = (target[at] ?? 0) + factor * (other[at] ?? 0);
}

/** Power iteration, across the directions already found. */
function strongest(rows: number[][], start: number[], found: number[][]): number[] {
  let direction = start;
  for (let round = 0; round < ROUNDS; round++) {
    const next = start.map(() => 0);
    for (const row of rows) addTo(next, row, dot(row, direction));
    for (const other of found) addTo(next, other, -dot(next, other));
    const length = Math.sqrt(dot(next, next));
    if (!length) break;
    const settled = dot(next, direction) / length > SETTLED && round > 0;
    direction = next.map((value) => value / length);
    if (settled) break;
  }
  return direction;
}

/** The first two components. Each fit starts from the last, so the picture never flips. */
export class Components {
  explained: number[] = [];
  private directions: number[][] = [];
  private means: number[] = [];
  private units: number[] = [];

  fit(rows: number[][], standardise: boolean): void {
    const first = rows[0] ?? [];
    this.means = first.map((_, at) => mean(rows, (row) => row[at]) ?? 0);
    this.units = first.map((_, at) => (standardise ? deviation(rows, (row) => row[at]) : 1) ?? 1);
    const centred = rows.map((row) => this.centre(row));
    const total = sum(centred, (row) => dot(row, row));
    const found: number[][] = [];
    for (const index of [0, 1]) {
      const fresh = first.map((_, at) => Math.cos((index + 1) * (at + 1)));
      const start = this.directions[index]?.map((value, at) => value + 1e-3 * (fresh[at] ?? 0));
      found.push(strongest(centred, start?.length === first.length ? start : fresh, found));
    }
    this.directions = found;
    this.explained = found.map((along) => sum(centred, (row) => dot(row, along) ** 2) / total);
  }

  along(index: number, row: number[]): number {
    return dot(this.centre(row), this.directions[index] ?? []);
  }

  private centre(row: number[]): number[] {
    return row.map((value, at) => {
      const unit = this.units[at] ?? 0;
      return unit > 0 ? (value - (this.means[at] ?? 0)) / unit : 0;
    });
  }
}

/** An axis's limits, which change only when the data leave them or shrink well inside. */
export class Limits {
  private held: Range = [0, 0];
  private subject = -1;

  /** Every cluster is within the limits. Rows far beyond the rest are not. */
  around(subject: number, clusters: number[], rows: number[]): Range {
    const [near = 0, far = 0] = [quantile(rows, 0.01), quantile(rows, 0.99)];
    const reach = (far - near) / 2;
    const usual = rows.filter((value) => value >= near - reach && value <= far + reach);
    const [low = 0, high = 0] = extent([...clusters, ...usual]);
    const [heldLow, heldHigh] = this.held;
    const fits = low >= heldLow && high <= heldHigh && high - low > (heldHigh - heldLow) * 0.6;
    const margin = (high - low) * (rows.length ? 0.07 : 0.2);
    if (!fits || subject !== this.subject) this.held = [low - margin, high + margin];
    this.subject = subject;
    return this.held;
  }
}
