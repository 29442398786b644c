import { COLOURS, make, swatch } from "../widgets";

const SHOWN_AT_FIRST = 8;
const MOST_OFFERED = 24;

/** The groups that the viewer has picked. A group keeps its colour while it is picked. */
export class GroupPicker {
  private readonly chips = make("div", "chips");
  private readonly search = make("input");
  readonly node = make("div", "chips", this.search, this.chips);
  private readonly picked = new Map<string, number>();
  private touched = false;
  private offered = "";

  constructor(private readonly changed: () => void) {
    this.search.type = "search";
    this.search.placeholder = "Find a group";
    this.search.setAttribute("aria-label", "Find a group");
    this.search.oninput = changed;
  }

  /** Offers these groups, and gives the colours of the picked ones. */
  pick(names: string[]): Map<string, number> {
    for (const name of names)
      if (!this.touched && this.picked.size < SHOWN_AT_FIRST && !this.picked.has(name))
        this.add(name);
    this.search.hidden = names.length <= MOST_OFFERED;
    const wanted = this.search.value.toLowerCase();
    const found = names.filter((name) => name.toLowerCase().includes(wanted));
    const shown = [...new Set([...found.slice(0, MOST_OFFERED), ...this.picked.keys()])];
    const offered = JSON.stringify(shown);
    if (offered !== this.offered)
      this.chips.replaceChildren(...shown.map((name) => this.chip(name)));
    this.offered = offered;
    shown.forEach((name, index) => {
      const chip = this.chips.children[index];
      const pressed = String(this.picked.has(name));
      if (!chip || chip.getAttribute("aria-pressed") === pressed) return;
      chip.setAttribute("aria-pressed", pressed);
      chip.replaceChildren(swatch(this.picked.get(name) ?? -1, name));
    });
    return this.picked;
  }

  private add(name: string): void {
    const used = new Set(this.picked.values());
    let free = 0;
    while (used.has(free)) free++;
    this.picked.set(name, free < COLOURS ? free : this.picked.size);
  }

  private chip(name: string): HTMLElement {
    const chip = make("button");
    chip.onclick = (): void => {
      this.touched = true;
      if (!this.picked.delete(name)) this.add(name);
      this.changed();
    };
    return chip;
  }
}
