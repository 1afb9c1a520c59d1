/** Any view of the Layers page, for mounting on another page. */
import { loadStyles } from "../shared/dom.js";
import { mountLine, mountSurface } from "./landscape.js";
import { mountProjections } from "./projections.js";
import { mountRow } from "./rows.js";

/** @import {Live} from "../shared/live/live.js" */

/** @type {Record<string, (element: HTMLElement, live: Live) => unknown>} */
const OTHERS = { projections: mountProjections, loss_line: mountLine, loss_surface: mountSurface };

loadStyles(import.meta.resolve("./views.css"));

/**
 * @param {HTMLElement} element
 * @param {Live} live
 * @param {string} name one of ROWS, or of OTHERS
 */
export function mountLayerView(element, live, name) {
  if (name in OTHERS) OTHERS[name](element, live);
  else mountRow(element, live, name);
}
