/** Painting a column: its units as maps, curves or numbers, or a strip if it is folded. */
import { diverging, largest, token } from "../colors.js";
import { number, shorten } from "../format.js";
import { NAME_LENGTH, biasDot, unitY } from "./layout.js";
import { paintCells, shade, signedPalette } from "./pixels.js";

/** @import {Column, Numbers, Picture, Slot} from "./types.js" */

const cells = document.createElement("canvas");

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Slot} slot
 * @param {Column} column
 * @param {Picture} picture
 * @param {string | null} glow the border's colour, if the column is at work
 */
export function paintUnits(pen, slot, column, { numbers, curves }, glow) {
  const { values, maps } = column;
  const scale = column.scale ?? largest([values]);
  const border = glow ?? token("line-strong");
  if (slot.folded)
    return paintStrip(pen, slot, slot.x - slot.size / 2, slot.size, values, scale, border);

  const { size } = slot;
  const left = slot.x - size / 2;
  const side = maps && !curves ? Math.sqrt(maps[0].length) : 0;
  if (maps && side) {
    const colors = signedPalette();
    const area = side * side;
    paintCells(cells, side, side * slot.units, (i) => colors[128 + maps[(i / area) | 0][i % area]]);
    pen.imageSmoothingEnabled = side > 8;
  }
  for (let unit = 0; unit < slot.units; unit++) {
    const top = unitY(slot, unit) - size / 2;
    pen.beginPath();
    // A map's corners hide under its border, which is far cheaper than clipping.
    pen.roundRect(left, top, size, size, side ? 3 : size / 5);
    if (side)
      pen.drawImage(
        cells,
        0.5,
        unit * side + 0.5,
        side - 1,
        side - 1,
        left + 0.5,
        top + 0.5,
        size - 1,
        size - 1,
      );
    else {
      const tint = values && !maps ? (values[unit] / scale) * (numbers ? 0.5 : 1) : 0;
      pen.fillStyle = values ? diverging(tint) : token("surface");
      pen.fill();
    }
    pen.strokeStyle = border;
    pen.lineWidth = glow ? 2.5 : 1;
    pen.stroke();
    if (maps && curves) paintCurve(pen, maps[unit], left, top, size);
    if (column.off?.[unit]) paintCross(pen, left, top, size);
    if (numbers && values && size >= 24) {
      pen.fillStyle = token("ink");
      pen.textAlign = "center";
      pen.fillText(number(values[unit], size < 40 ? 2 : 3), slot.x, top + size / 2, size - 4);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Int8Array} heights
 * @param {number} left
 * @param {number} top
 * @param {number} size
 */
function paintCurve(pen, heights, left, top, size) {
  const scale = pen.createLinearGradient(0, top, 0, top + size);
  scale.addColorStop(0.4, token("positive"));
  scale.addColorStop(0.6, token("negative"));
  pen.beginPath();
  heights.forEach((height, i) =>
    pen.lineTo(
      left + 2 + ((size - 4) * i) / (heights.length - 1),
      top + size * (0.5 - height / 310),
    ),
  );
  pen.strokeStyle = scale;
  pen.lineWidth = 2;
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} left
 * @param {number} top
 * @param {number} size
 */
function paintCross(pen, left, top, size) {
  const [x, y, arm] = [left + size - 2, top + 2, Math.min(4.5, size / 5)];
  pen.beginPath();
  for (const side of [-arm, arm]) {
    pen.moveTo(x - arm, y - side);
    pen.lineTo(x + arm, y + side);
  }
  for (const [color, width] of Object.entries({ surface: 6, bad: 2 })) {
    pen.strokeStyle = token(color);
    pen.lineWidth = width;
    pen.stroke();
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Slot} slot
 * @param {number} left
 * @param {number} width
 * @param {Numbers | null | undefined} values
 * @param {number} scale
 * @param {string} border
 */
function paintStrip(pen, slot, left, width, values, scale, border) {
  const colors = signedPalette();
  const height = slot.pitch * slot.units;
  paintCells(cells, 1, slot.units, (unit) => colors[shade(values?.[unit] ?? 0, scale)]);
  pen.imageSmoothingEnabled = slot.pitch < 1;
  pen.drawImage(cells, left, slot.top, width, height);
  pen.strokeStyle = border;
  pen.lineWidth = 1;
  pen.strokeRect(left, slot.top, width, height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Slot} slot
 * @param {Numbers} biases
 * @param {number} scale
 * @param {{numbers?: boolean, glow: string | null}} options
 */
export function paintBiases(pen, slot, biases, scale, { numbers, glow }) {
  const border = glow ?? token("line-strong");
  if (slot.folded)
    return paintStrip(pen, slot, slot.x - slot.size / 2 - 8, 6, biases, scale, border);
  pen.strokeStyle = border;
  pen.lineWidth = glow ? 2 : 1;
  pen.textAlign = "left";
  for (let unit = 0; unit < slot.units; unit++) {
    const { x, y, radius } = biasDot(slot, unit);
    const strength = Math.sqrt(Math.abs(biases[unit]) / scale);
    pen.fillStyle = diverging(Math.sign(biases[unit]) * strength);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    if (numbers && slot.pitch - slot.size >= 15) {
      pen.fillStyle = glow ?? token("muted");
      pen.fillText(number(biases[unit]), x + radius + 3, y + 10);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Slot} slot
 * @param {string[]} names
 * @param {-1 | 1} side left or right of the units
 */
export function paintNames(pen, slot, names, side) {
  if (slot.folded) return;
  pen.fillStyle = token("ink");
  pen.textAlign = side < 0 ? "right" : "left";
  const x = slot.x + side * (slot.size / 2 + 8);
  names.forEach((name, unit) => pen.fillText(shorten(name, NAME_LENGTH), x, unitY(slot, unit)));
}
