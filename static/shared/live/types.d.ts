import type { Numbers, Target } from "../diagram/types.js";
import type { Entry, Flow } from "../tensors/types.js";

/** What a page wants in its frames. It mirrors app/live/messages.py. */
export interface View {
  diagram?: "weights" | "gradients" | null;
  output?: boolean;
  history?: boolean;
  /** The two raw columns that span the plane. */
  plane?: [number, number];
  /** The part of the diagram to report on in full. */
  focus?: Target | null;
  /** Draw one sample's tensors, even where the network could be drawn unit by unit. */
  by_sample?: boolean;
  /** The training row that is followed; or, if there is any, this text. */
  sample?: number;
  text?: string;
  /** The entry of a tensor to report on in full. */
  entry?: Entry | null;
  /** For data with many inputs: whether to draw the plane or count the results. */
  results?: "plane" | "scores" | null;
}

/** So many steps or epochs a second; null is flat out. */
export type Pace = { steps: number } | { epochs: number } | null;

export interface Score {
  loss: number | null;
  accuracy?: number | null;
  r2?: number | null;
}

export interface Points {
  /** Large data sets show only some of their rows. */
  rows: Numbers;
  x: Numbers;
  y: Numbers;
  /** Class numbers, or targets in their own units. */
  values: Numbers;
}

/** What stays the same while a network trains. */
export interface Scene {
  task: "classification" | "regression";
  sizes: number[];
  /** Of a sample in the data, which a dense layer sees flattened. */
  data_shape: number[];
  parameters: number;
  /** The names of those that belong to its kinds of layer. */
  mistakes: string[];
  /** Whether the network can be drawn unit by unit. */
  by_unit: boolean;
  /** Whether it predicts the next character of a text. */
  writes: boolean;
  input_names: string[];
  output_names: string[];
  class_names: string[];
  column_names: string[];
  image_shape: [number, number] | null;
  train_rows: number;
  test_rows: number;
  plane: {
    /** True if there is one input: the second axis is then the target. */
    curve: boolean;
    axes: number[];
    names: string[];
    /** The labels along each axis that is a category. */
    levels: string[][];
    x_range: [number, number];
    y_range: [number, number];
    value_range: [number, number];
    train: Points;
    test: Points;
  } | null;
}

/** A square over the plane, top row first, or the heights of a curve. */
export interface Field {
  classes?: Uint8Array;
  /** How far the winning class is ahead, 0 … 255. */
  margins?: Uint8Array;
  /** −127 … 127. */
  shades?: Int8Array;
  heights?: Numbers;
  /** What ±127 stands for. */
  scale?: number;
}

/** How a network does on data that is too wide for a plane. */
export interface Results {
  /** How many rows were judged: test rows, or training rows if there are none. */
  rows: number;
  /** A row per true class. */
  confusion?: Numbers[];
  truth?: Numbers;
  predicted?: Numbers;
  /** A row for each of the first units of layer 1, −127 … 127, where those are drawn by unit. */
  weights: Int8Array[] | null;
  weight_scale: number;
  /** Those of the judged rows with the highest loss. */
  worst: {
    rows: number[];
    losses: Numbers;
    truth: Numbers;
    predicted: Numbers;
    pictures: Int8Array[] | null;
  } | null;
}

export interface History {
  epochs: Numbers;
  train_loss: Numbers;
  test_loss: Numbers;
  /** A row per layer. */
  gradient_norms: Numbers[];
}

/** The state of a run at one step. A part that has not changed is the same object as before. */
export interface Frame {
  id: string;
  /** Empty, and another object whenever the weights, the data or a setting have changed. */
  moment: object;
  step: number;
  epoch: number;
  latest_step: number;
  /** Of the next step, after the schedule. */
  learning_rate: number;
  /** On large data, the scores and charts are estimates from this many rows. */
  estimate_rows: number | null;
  /** If the step asked for cannot be shown, the nearest before and after it that can. */
  nearest: number[] | null;
  steps_per_epoch: number;
  train: Score;
  test: Score | null;
  divergence: { step: number; tensor: string } | null;
  /** Inline data and given parameters are left out: GET the network for those. */
  spec: any;
  /** True if it has none of those. */
  spec_is_whole: boolean;
  scene: Scene;
  diagram?: {
    gradients: boolean;
    columns: { direct?: boolean; biases?: Numbers; maps?: Int8Array[]; bars?: Int8Array[] }[];
    edges: (Numbers[] | null)[];
    scale: number;
  };
  flow?: Flow | null;
  writing?: {
    beginning: string;
    endings: string[];
    likeliest: [string, number][];
    /** Why the typed text cannot be used. */
    refusal: string | null;
  } | null;
  field?: Field | null;
  results?: Results | null;
  history?: History;
  focus?: { target: Target; value: number; gradient: number; field?: Field | null } | null;
}
