/** The body of the page: tiles, notes and the cards of whichever job is on show. */
import { brief, count, duration, percent } from "./format";
import type { Result } from "./messages";
import { ClusterView } from "./views/clusters";
import { SampleView } from "./views/sample";
import { SitesCard } from "./views/sites";
import { StatsView } from "./views/stats";
import { byId, make, setText, type Scene, type Tile, type View } from "./widgets";

function kindOf(result: Result): new (redraw: () => void) => View {
  if (result.stats) return StatsView;
  return result.kept === undefined ? ClusterView : SampleView;
}

export function notice(id: string, text: string | undefined): void {
  byId(id).hidden = !text;
  setText(byId(id), text ?? "");
}

export class Content {
  private parts: { view: View; sites: SitesCard } | undefined;

  constructor(private readonly redraw: () => void) {}

  clear(): void {
    this.parts = undefined;
    for (const id of ["cards", "tiles"]) byId(id).replaceChildren();
    for (const id of ["note", "cut"]) byId(id).hidden = true;
  }

  /** `whole` is false when only the run's status has changed. */
  draw(scene: Scene, held: boolean, whole: boolean): void {
    const { result, seconds } = scene.frame;
    const Kind = kindOf(result);
    if (!(this.parts?.view instanceof Kind)) {
      const view = new Kind(this.redraw);
      this.parts = { view, sites: new SitesCard(view.sitesSpan) };
      byId("cards").replaceChildren(
        ...[...view.cards, this.parts.sites.card].map(({ node }) => node),
      );
    }
    const { view, sites } = this.parts;
    const now = held ? undefined : scene.status;
    const tiles: Tile[] = [
      ["Rows read", count(now?.rows ? now.rows : result.rows)],
      ["Rows a second", brief(Math.round(scene.status?.rate ?? 0))],
      ["Elapsed", duration(now?.seconds ?? seconds)],
    ];
    if (now && now.state !== "finished" && now.progress !== null)
      tiles.push(["Input read", percent(now.progress)]);
    if (result.skipped) tiles.push(["Rows skipped", count(result.skipped)]);
    if (result.window) tiles.push(["Rows in window", count(result.window.rows)]);
    byId("tiles").replaceChildren(
      ...[...tiles, ...view.tiles(scene), ...sites.tiles(scene)].map(([label, value]) =>
        make("div", "", make("dt", "", label), make("dd", "", value)),
      ),
    );
    sites.draw(scene);
    if (!whole) return;
    notice("note", result.note && `Note: ${result.note}.`);
    // The sample's table says how much of it is shown, so a notice helps only if it can load more.
    const told = byId("load").hidden ? ["events", "sample"] : ["events"];
    const cut = Object.entries(result.cut ?? {}).filter(([list]) => !told.includes(list));
    const lengths = cut.map(([list, length]) => `${list.replace("_", " ")} (${count(length)})`);
    byId("cut").hidden = !cut.length;
    setText(byId("cut-text"), `Long lists are shown in part: ${lengths.join(", ")}.`);
    view.draw(scene);
  }
}
