import { rollup, sum } from "d3-array";
import { count, distinguish, percent } from "../format";
import type { Site } from "../messages";
import { Card, Table, make, type Scene, type Tile } from "../widgets";

const LATE_SECONDS = 10;
const MOST_ROWS = 200;

/** Sites that one input is dealt to take turns, so they are judged together. */
function inputOf(site: string): string {
  return site.replace(/\/\d+$/, "");
}

function rowsByInput(sites: Site[] = []): Map<string, number> {
  return rollup(
    sites,
    (same) => sum(same, ({ rows }) => rows),
    ({ name }) => inputOf(name),
  );
}

/** A coordinator says which sites are late. Elsewhere it is one whose rows have stopped coming. */
function states({ frame, frames, status }: Scene): string[] {
  const newest = frame.serial === frames[frames.length - 1]?.serial;
  const now = newest && status ? status.seconds : frame.seconds;
  const earlier = frames.filter(({ seconds }) => seconds <= now - LATE_SECONDS).pop();
  const judges = status?.command !== "coordinator" && status?.command !== "watch";
  const before = rowsByInput(judges ? earlier?.result.sites : []);
  const after = rowsByInput(frame.result.sites);
  return (frame.result.sites ?? []).map(({ name, state }) => {
    if (state !== "active") return state;
    if (newest && status && status.state !== "running") return "stopped";
    return before.get(inputOf(name)) === after.get(inputOf(name)) ? "late" : "live";
  });
}

export class SitesCard {
  private readonly table = new Table();
  readonly card: Card;

  constructor(span: number) {
    this.card = new Card("Sites", span, this.table.node);
  }

  tiles(scene: Scene): Tile[] {
    const all = states(scene);
    const total = count(scene.frame.result.cut?.sites ?? all.length);
    const [live, late] = ["live", "late"].map(
      (wanted) => all.filter((state) => state === wanted).length,
    );
    if (late) return [["Sites late", `${late} of ${total}`]];
    if (live) return [["Sites live", `${live} of ${total}`]];
    return all.length ? [["Sites", total]] : [];
  }

  draw(scene: Scene): void {
    const { sites = [], rows: read } = scene.frame.result;
    const cut = sites.length > MOST_ROWS ? `${MOST_ROWS} are listed, late ones first.` : "";
    if (!this.card.show(sites.length > 0, cut)) return;
    const names = distinguish(sites.map(({ name }) => name));
    const listed = states(scene).map((state, index) => ({ state, index }));
    listed.sort((a, b) => Number(b.state === "late") - Number(a.state === "late"));
    const rows = listed
      .slice(0, MOST_ROWS)
      .map(({ state, index }) => [
        names[index] ?? "",
        make("span", state === "live" || state === "late" ? `pill ${state}` : "pill", state),
        count(sites[index]?.rows),
        percent((sites[index]?.rows ?? 0) / read),
      ]);
    this.table.fill(["Site", "State", "Rows", "Share"], rows, 2);
  }
}
