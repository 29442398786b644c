/** The page's HTML parts. Users' text only ever becomes a text node or an attribute's value. */
import type { Frame, Status } from "./messages";

export const COLOURS = 10;

/** What there is to draw: the frame on show, within the whole history. */
export interface Scene {
  frame: Frame;
  frames: Frame[];
  status: Status | undefined;
}

export type Tile = [label: string, value: string];

/** The cards of one kind of job. */
export interface View {
  cards: Card[];
  /** The columns, of twelve, that the cards leave for the table of sites. */
  sitesSpan: number;
  tiles(scene: Scene): Tile[];
  draw(scene: Scene): void;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function byId(id: string): HTMLElement {
  const node = document.getElementById(id);
  if (!node) throw new Error(`the page has no #${id}`);
  return node;
}

/** Leaves an unchanged text alone, so that a screen reader does not repeat it. */
export function setText(node: HTMLElement, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

export function colour(index: number): string {
  return index < 0 ? "rest" : `c${index % COLOURS}`;
}

export function swatch(index: number, text: string): HTMLElement {
  return make("span", "", make("span", `swatch ${colour(index)}`), text);
}

export class Card {
  readonly node: HTMLElement;
  readonly controls = make("div", "controls");
  private readonly caption = make("p", "caption");

  constructor(title: string, span: number, ...content: Node[]) {
    const heading = make("div", "", make("h2", "", title), this.caption);
    const head = make("div", "card-head", heading, this.controls);
    this.node = make("section", `card span${span}`, head, ...content);
    this.node.setAttribute("aria-label", title);
  }

  resize(span: number): void {
    this.node.className = `card span${span}`;
  }

  /** Shows or hides the card, and gives whether it is shown. */
  show(shown: boolean, caption = ""): boolean {
    this.node.hidden = !shown;
    setText(this.caption, caption);
    return shown;
  }
}

export class Choice {
  readonly node: HTMLElement;
  private readonly select = make("select");
  private offered = "";

  constructor(label: string, changed: () => void) {
    this.node = make("label", "", label, this.select);
    this.select.setAttribute("aria-label", label);
    this.select.onchange = changed;
  }

  /** Offers these names, and gives the index of the chosen one. */
  pick(names: string[], preferred = 0): number {
    const offered = JSON.stringify(names);
    if (offered !== this.offered) {
      const before = names.indexOf(this.select.value);
      this.offered = offered;
      this.select.replaceChildren(...names.map((name) => new Option(name, name)));
      this.select.selectedIndex = before >= 0 ? before : Math.max(preferred, 0);
    }
    return this.select.selectedIndex;
  }
}

export class Table {
  readonly node = make("div", "scroll");

  constructor() {
    this.node.tabIndex = 0;
  }

  /** The first `words` columns hold text, and the rest figures. */
  fill(header: string[], rows: (Node | string)[][], words = 1): void {
    const cell = (tag: "th" | "td", content: Node | string, column: number): Node => {
      if (content instanceof HTMLTableCellElement) return content;
      const node = make(tag, column < words ? "words" : "", content);
      if (typeof content === "string" && content.length > 20) node.title = content;
      return node;
    };
    const line = (tag: "th" | "td", row: (Node | string)[]): Node =>
      make("tr", "", ...row.map((content, column) => cell(tag, content, column)));
    const body = make("tbody", "", ...rows.map((row) => line("td", row)));
    this.node.replaceChildren(make("table", "", make("thead", "", line("th", header)), body));
  }
}
