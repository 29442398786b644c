import { minIndex, range } from "d3-array";
import type { Frame } from "./messages";
import { COLOURS } from "./widgets";

const given = new Map<number, number>();

/** Gives each new cluster, for good, the colour least used by those that it appears beside. */
export function colourClusters(frames: Frame[]): void {
  for (const { result } of [...frames].reverse()) {
    const ids = (result.clusters ?? []).map(({ id }) => id);
    const uses = range(COLOURS).map((tint) => ids.filter((id) => given.get(id) === tint).length);
    for (const id of ids.filter((each) => !given.has(each))) {
      const rarest = minIndex(uses);
      const tint = uses[id % COLOURS] === uses[rarest] ? id % COLOURS : rarest;
      uses[tint] = (uses[tint] ?? 0) + 1;
      given.set(id, tint);
    }
  }
}

export function tintOf(id: number): number {
  return given.get(id) ?? id;
}
