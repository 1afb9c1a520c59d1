import type { Score } from "../shared/live/types.js";

export type Divergence = { step: number; tensor: string } | null;
export type Measure = "train_loss" | "test_loss" | "train_accuracy" | "test_accuracy";

/** When a sweep takes the gradients. */
export type Time = "start" | "end";
export type SweepMeasure = Measure | Time;

export interface Summary {
  id: string;
  name: string | null;
  draft: boolean;
  step: number;
  epoch: number;
  latest_step: number;
  steps_per_epoch: number;
  estimate_rows: number | null;
  sizes: number[];
  train: Score;
  test: Score | null;
  divergence: Divergence;
  parent: { id: string; step: number } | null;
  created: string;
  spec: any;
}

export type Point = Record<Measure, number | null> & {
  step: number;
  epoch: number;
  gradient_norms: (number | null)[];
};

/** A run that is being compared. Its slot gives it a letter and a colour. */
export interface Compared {
  slot: number;
  summary: Summary;
  history: { points: Point[]; changes: Change[]; estimate_rows: number | null };
}

export interface Change {
  step: number;
  kind: "change" | "edit";
  /** Each setting's old and new value. */
  training: Record<string, [unknown, unknown]>;
  data: boolean;
}

export interface Setting {
  name: string;
  label: string;
  about: string;
  usual: (string | number | boolean)[];
  group: string;
  /** Whether its values are whole numbers. */
  whole: boolean;
  choices: Record<string, string> | null;
}

export type Spread = Record<"median" | "low" | "high", (number | null)[]>;

export interface Cell {
  runs: {
    seed: number;
    scores: Record<Measure, number | null>;
    gradients: Partial<Record<Time, (number | null)[]>>;
    divergence: Divergence;
  }[];
  /** By layer. Sweeps of the first release have none. */
  gradients: Partial<Record<Time, Spread>>;
  curves: Partial<Record<Measure, Spread>>;
}

export interface ListedSweep {
  id: string;
  title: string;
  created: string;
  state: "running" | "done" | "cancelled" | "interrupted";
  runs: number;
  finished: number;
  progress: number;
}

export interface Sweep extends ListedSweep {
  plan: { spec: any; seeds: number; epochs: number };
  axes: { name: string; label: string; values: (string | number)[]; labels: string[] }[];
  measures: Measure[];
  epochs: number[];
  estimate_rows: number | null;
  /** The last axis changes fastest. */
  cells: Cell[];
}
