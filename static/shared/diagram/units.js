/** Painting a column: its units as maps, curves or numbers, or a strip if it is folded. */
import { classColor, diverging, largest, token } from "../colors.js";
import { number, shorten } from "../format.js";
import { NAME_LENGTH, biasDot, unitY } from "./layout.js";
import { classPalette, paintCells, shade, signedPalette } from "./pixels.js";

/** @import {Column, Numbers, Picture, Slot} from "./types.js" */

/** Maps stay a little paler than the edges between them. */
const MAP_STRENGTH = 0.88;
const cells = document.createElement("canvas");

/** @type {(values: Numbers, scale: number) => number[][]} */
const asRows = (values, scale) => Array.from(values, (value) => [shade(value, scale) - 128]);

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Slot} slot
 * @param {Column} column
 * @param {Picture} picture
 * @param {string | null} glow the border's colour, if the column is at work
 */
export function paintUnits(pen, slot, column, { numbers, curves }, glow) {
  const { values, maps, bars } = column;
  const scale = column.scale ?? largest([values]);
  const border = glow ?? token("line-strong");
  if (slot.folded) {
    const rows = bars ?? asRows(values ?? Array(slot.units).fill(0), scale);
    return paintStrip(pen, slot, slot.x - slot.size / 2, slot.size, rows, border);
  }

  const { size } = slot;
  const left = slot.x - size / 2;
  const side = maps && !curves ? Math.sqrt(maps[0].length) : 0;
  if (maps && side) {
    const colors = maps.map((_, unit) => (column.classes ? classPalette(unit) : signedPalette()));
    const area = side * side;
    paintCells(cells, side, side * slot.units, (i) => {
      const unit = (i / area) | 0;
      return colors[unit][(128 + MAP_STRENGTH * maps[unit][i - unit * area]) | 0];
    });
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
    if (bars)
      paintBars(
        pen,
        bars[unit],
        left,
        top,
        size,
        column.classes ? classColor(unit) : token("positive"),
      );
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
 * @param {Int8Array} heights
 * @param {number} left
 * @param {number} top
 * @param {number} size
 * @param {string} color of the positive ones
 */
function paintBars(pen, heights, left, top, size, color) {
  const [width, middle] = [(size - 6) / heights.length, top + size / 2];
  pen.fillStyle = token("line");
  pen.fillRect(left + 1, middle - 0.5, size - 2, 1);
  heights.forEach((height, i) => {
    pen.fillStyle = height < 0 ? token("negative") : color;
    pen.fillRect(left + 3 + (i + 0.08) * width, middle, width * 0.84, (-height * size) / 290);
  });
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
 * @param {Numbers[]} rows one for each unit, −127 … 127
 * @param {string} border
 */
function paintStrip(pen, slot, left, width, rows, border) {
  const colors = signedPalette();
  const height = slot.pitch * slot.units;
  const across = rows[0].length;
  paintCells(cells, across, slot.units, (i) => colors[128 + rows[(i / across) | 0][i % across]]);
  // Smoothing would average neighbours of opposite sign into a blank.
  pen.imageSmoothingEnabled = false;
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
 * @param {{labelWidth: number, glow: string | null}} options longer numbers are left to the tooltip
 */
export function paintBiases(pen, slot, biases, scale, { labelWidth, glow }) {
  const border = glow ?? token("line-strong");
  if (slot.folded)
    return paintStrip(pen, slot, slot.x - slot.size / 2 - 8, 6, asRows(biases, scale), border);
  pen.strokeStyle = border;
  pen.lineWidth = glow ? 2 : 1;
  pen.textAlign = "left";
  const labels =
    labelWidth && slot.pitch - slot.size >= 15 ? Array.from(biases, (it) => number(it)) : [];
  const isLabelled =
    labels.length && (glow || labels.every((it) => pen.measureText(it).width <= labelWidth));
  for (let unit = 0; unit < slot.units; unit++) {
    const { x, y, radius } = biasDot(slot, unit);
    const strength = Math.sqrt(Math.abs(biases[unit]) / scale);
    pen.fillStyle = diverging(Math.sign(biases[unit]) * strength);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    pen.fillStyle = glow ?? token("muted");
    if (isLabelled) pen.fillText(labels[unit], x + radius + 3, y + 10);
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
