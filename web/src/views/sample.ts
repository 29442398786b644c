import { greatest, sum } from "d3-array";
import { dsvFormat } from "d3-dsv";
import { drawBars } from "../charts/bars";
import { Chart } from "../charts/chart";
import { drawLines } from "../charts/lines";
import { count, distinguish, figure, groupName, percent } from "../format";
import type { Result } from "../messages";
import { Card, Table, type Scene, type Tile, type View } from "../widgets";

const MOST_ROWS = 2000;

/** Splits a record into the cells that the header names. Without a header it is one cell. */
function splitter(header: string | null | undefined): (record: string) => string[] {
  if (!header) return (record) => [record];
  const split = (separator: string, text: string): string[] =>
    dsvFormat(separator).parseRows(text)[0] ?? [];
  const separator = greatest([",", "\t", ";", "|"], (each) => split(each, header).length) ?? ",";
  return (record) => split(separator, record);
}

export class SampleView implements View {
  private readonly shares = new Chart();
  private readonly course = new Chart();
  private readonly strata = new Chart();
  private readonly table = new Table();
  private readonly card = {
    course: new Card("Over time", 7, this.course.node),
    shares: new Card("Each site's share", 5, this.shares.node),
    strata: new Card("Groups", 12, this.strata.node),
    table: new Card("The sample", 12, this.table.node),
  };
  readonly cards = Object.values(this.card);
  readonly sitesSpan = 12;

  tiles({ frame: { result } }: Scene): Tile[] {
    const tiles: Tile[] = [["Rows kept", count(result.kept)]];
    return result.round === undefined ? tiles : [...tiles, ["Round", count(result.round)]];
  }

  draw({ frame, frames }: Scene): void {
    const { result } = frame;
    if (this.card.shares.show(!!result.shares, "The tick marks its share of the rows read."))
      this.drawShares(result);
    const rounds = result.round !== undefined;
    const label = rounds ? "Round" : "Rows kept";
    const readings = frames.map(({ result: then }) => ({
      at: then.rows,
      value: then.round ?? then.kept ?? 0,
    }));
    this.card.course.show(true, rounds ? "Each round halves a row's chance of being sent on." : "");
    const cursor = frame.serial === frames[frames.length - 1]?.serial ? undefined : result.rows;
    drawLines(this.course, [{ name: "Sample", colour: 0, readings }], {
      label,
      stepped: rounds,
      cursor,
    });
    const strata = result.strata?.map(({ group, rows, kept }) => ({
      name: groupName(group),
      value: kept,
      colour: 0,
      details: [`of ${count(rows)} rows`],
    }));
    if (this.card.strata.show(!!strata)) drawBars(this.strata, strata ?? [], "Rows kept");
    this.fillTable(result);
  }

  private drawShares({ shares = [], sites = [], kept, rows: read }: Result): void {
    const names = distinguish(shares.map(({ site }) => site));
    const total = kept ?? sum(shares, ({ rows }) => rows);
    const bars = shares.map(({ rows }, index) => ({
      name: names[index] ?? "",
      value: total ? rows / total : 0,
      colour: index,
      target: read ? (sites[index]?.rows ?? 0) / read : 0,
      details: [`${count(rows)} rows kept`],
    }));
    drawBars(this.shares, bars, "Share of the sample", percent);
  }

  private fillTable({ sample, header, kept }: Result): void {
    const shown = sample?.slice(0, MOST_ROWS) ?? [];
    if (!this.card.table.show(!!sample, `${count(shown.length)} of ${count(kept)} rows.`)) return;
    const split = splitter(header);
    const sites = [...new Set(shown.map(({ site }) => site))];
    const names = distinguish(sites);
    const rows = shown.map(({ site, weight, record }) => [
      names[sites.indexOf(site)] ?? "",
      figure(weight),
      ...split(record),
    ]);
    this.table.fill(["Site", "Stands for", ...split(header ?? "Record")], rows, header ? 1 : 3);
  }
}
