/** What the server sends. A number that is undefined or not finite arrives as null. */
export type Figure = number | null;

export interface Cluster {
  id: number;
  weight: number;
  center: number[];
  exemplar?: number[];
  spread?: Figure[];
}

export interface ClusterEvent {
  rows: number;
  kind: string;
  id: number;
  into?: number;
  from?: number;
}

export interface Site {
  name: string;
  rows: number;
  state: string;
}

export interface Histogram {
  edges: number[];
  counts: number[];
}

export interface StatsEntry {
  group?: string | null;
  column: string;
  histogram?: Histogram | null;
  top?: { value: string | number; count: number }[] | null;
  intervals?: Record<string, [Figure, Figure] | null>;
  [statistic: string]: unknown;
}

export interface Result {
  method?: string;
  rows: number;
  skipped?: number;
  columns?: string[];
  epoch?: number;
  sites?: Site[];
  window?: { unit: string; start: number; end: number; rows: number };
  note?: string;
  /** The whole lengths of lists that were cut short. */
  cut?: Record<string, number>;

  clusters?: Cluster[];
  events?: ClusterEvent[];
  outliers?: number;
  scale?: string;
  site_clusters?: { site: string; clusters: Cluster[] }[];
  truth?: { ari: Figure };
  nodes?: { node: number; rows: number; load: Figure; clusters: number[] }[];
  peak_load?: Figure;
  rows_moved?: number;

  stats?: StatsEntry[];
  estimate?: boolean;
  error?: Figure;

  kept?: number;
  round?: number;
  header?: string | null;
  shares?: { site: string; rows: number }[];
  strata?: { group: string | null; rows: number; kept: number }[];
  sample?: { site: string; row: number; record: string; weight: number }[];
}

export interface Points {
  recent: boolean;
  width: number;
  values: Figure[];
  groups?: (string | null)[];
  clusters?: number[];
  sites?: number[];
  outliers?: number[];
}

export interface Frame {
  type: "frame";
  serial: number;
  seconds: number;
  result: Result;
  points?: Points;
}

export interface Status {
  type: "status";
  state: "running" | "finished" | "stopped" | "failed";
  command: string;
  title: string;
  by: string | null;
  seconds: number;
  rows: number;
  rate: Figure;
  progress: Figure;
  /** The serials of the frames that the server still keeps. */
  kept: number[];
}

export type Message = Frame | Status;
