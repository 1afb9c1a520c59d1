/** Choosing one parameter: its layer, its unit, and the input that it weighs or the bias. */
import { options } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { layerName, unitName } from "./names.js";

/** @import {Scene} from "../shared/live/types.js" */
/** @import {Parameter} from "./types.js" */

/**
 * As the API and the page's address write it: layer.unit.input, or layer.unit for a bias.
 * @param {Parameter} parameter
 */
export const addressOf = ({ layer, unit, input }) =>
  input === null ? `${layer}.${unit}` : `${layer}.${unit}.${input}`;

/**
 * @param {string | null} address
 * @param {Scene} scene
 * @param {boolean} hasBiases
 */
export function isIn(address, { sizes }, hasBiases) {
  if (!address || !/^\d{1,5}(\.\d{1,5}){1,2}$/.test(address)) return false;
  const [layer, unit, input] = address.split(".").map(Number);
  return (
    unit < sizes[layer] && layer > 0 && (input === undefined ? hasBiases : input < sizes[layer - 1])
  );
}

/**
 * @param {string} axis
 * @param {(parameter: Parameter) => void} onChange
 */
export function parameterPicker(axis, onChange) {
  /** @type {(label: string, title: string) => HTMLSelectElement} */
  const menu = (label, title) =>
    el("select", { "aria-label": `${axis}: ${label}`, title, onchange });
  const layers = menu("layer", "The layer that holds the parameter.");
  const inputs = menu("input", "The input that the weight multiplies, or the bias.");
  const units = menu("unit", "The unit that the parameter belongs to.");
  /** @type {{scene: Scene, layer: number} | undefined} */
  let listed;

  function onchange() {
    if (!listed) return;
    const [{ sizes }, layer] = [listed.scene, Number(layers.value)];
    const unit = Math.min(Number(units.value), sizes[layer] - 1);
    const input = inputs.value ? Math.min(Number(inputs.value), sizes[layer - 1] - 1) : null;
    onChange({ layer, unit, input });
  }

  /**
   * @param {Parameter} parameter
   * @param {Scene} scene
   * @param {boolean} hasBiases
   */
  function show({ layer, unit, input }, scene, hasBiases) {
    if (listed?.scene !== scene || listed.layer !== layer) {
      const depth = scene.sizes.length - 1;
      /** @param {number} k */
      const unitsOf = (k) =>
        Array.from({ length: scene.sizes[k] }, (_, i) => ({
          value: i,
          label: unitName(scene, k, i),
        }));
      const all = scene.sizes.map((_, k) => ({ value: k, label: layerName(k, depth) }));
      const bias = hasBiases ? [{ value: "", label: "bias" }] : [];
      fill(layers, options(all.slice(1)));
      fill(inputs, options([...bias, ...unitsOf(layer - 1)]));
      fill(units, options(unitsOf(layer)));
      listed = { scene, layer };
    }
    const values = [layer, input ?? "", unit];
    [layers, inputs, units].forEach((it, i) => {
      if (it.value !== `${values[i]}`) it.value = `${values[i]}`;
    });
  }

  const arrow = el("span", { "aria-hidden": "true" }, "→");
  const parts = [el("span", {}, axis), layers, inputs, arrow, units];
  return { element: el("div", { class: "parameter-picker" }, parts), show };
}
