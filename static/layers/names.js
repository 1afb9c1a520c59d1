/** Layers, units and parameters in words. Units count from 1 here, and from 0 in the API. */
import { shorten } from "../shared/format.js";

/** @import {Scene} from "../shared/live/types.js" */
/** @import {Parameter} from "./types.js" */

const LONGEST_NAME = 24;

/**
 * @param {number} layer
 * @param {number} depth
 * @param {boolean} [short]
 */
export function layerName(layer, depth, short = false) {
  if (layer === 0) return "inputs";
  if (layer === depth) return short ? "out" : "output";
  return short ? `${layer}` : `layer ${layer}`;
}

/**
 * @param {Scene} scene
 * @param {number} layer
 * @param {number} unit
 */
export function unitName({ sizes, input_names, output_names }, layer, unit) {
  const names = layer === 0 ? input_names : layer === sizes.length - 1 ? output_names : [];
  return shorten(names[unit] ?? `unit ${unit + 1}`, LONGEST_NAME);
}

/**
 * @param {Scene} scene
 * @param {Parameter} parameter
 */
export function parameterName(scene, { layer, unit, input }) {
  const to = unitName(scene, layer, unit);
  if (input === null) return `b(${layer}) of ${to}`;
  return `W(${layer}) ${unitName(scene, layer - 1, input)} → ${to}`;
}
