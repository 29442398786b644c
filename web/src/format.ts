import { format } from "d3-format";
import { utcFormat } from "d3-time-format";

const NOTHING = "–";
const whole = format(",.0f");

export function isNumber(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value);
}

/** Four significant digits, but never fewer than the whole part has. */
export function figure(value: unknown): string {
  if (!isNumber(value)) return NOTHING;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return format(".3~e")(value);
  return size >= 1000 ? whole(value) : format(".4~r")(value);
}

export function count(value: unknown): string {
  return isNumber(value) ? whole(value) : NOTHING;
}

export function brief(value: unknown): string {
  if (!isNumber(value)) return NOTHING;
  return Math.abs(value) < 1000 ? format(".3~r")(value) : format(".3~s")(value).replace("G", "B");
}

export function percent(share: unknown): string {
  return isNumber(share) ? format(share < 0.1 ? ".2~p" : ".1~%")(share) : NOTHING;
}

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function moment(seconds: number): string {
  return utcFormat("%Y-%m-%d %H:%M:%S UTC")(new Date(seconds * 1000));
}

/** Keeps both ends, since names often differ in only one of them. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const tail = Math.floor(most / 3);
  return `${text.slice(0, Math.max(most - tail - 1, 1))}…${text.slice(text.length - tail)}`;
}

export function groupName(group: string | null | undefined): string {
  return group === undefined ? "all rows" : (group ?? "(missing)");
}

/** Names without the whole words that all of them start or end with, as files' names often do. */
export function distinguish(names: string[]): string[] {
  const split = names.map((name) => name.split(/([/_.\- ])/));
  const shared = (pick: (words: string[]) => string | undefined): boolean =>
    split.every((words) => words.length > 2 && pick(words) === pick(split[0] ?? []));
  if (names.length < 2 || names.every((name) => name.length <= 16)) return names;
  while (shared((words) => words[0])) for (const words of split) words.splice(0, 2);
  while (shared((words) => words[words.length - 1])) for (const words of split) words.splice(-2);
  return split.map((words) => words.join(""));
}
