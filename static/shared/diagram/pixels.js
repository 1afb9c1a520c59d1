/** Grids of numbers as pixels. */
import { classColor, diverging, mix, rgb, token } from "../colors.js";

/** @type {Map<string, Uint32Array>} */
const palettes = new Map();

/**
 * 256 colours, packed as ImageData holds them.
 * @param {string} name
 * @param {(index: number) => string} colorOf
 */
export function palette(name, colorOf) {
  const key = `${name} on ${token("surface")}`;
  let colors = palettes.get(key);
  if (!colors) {
    const bytes = Array.from({ length: 256 }, (_, index) => [...rgb(colorOf(index)), 255]);
    colors = new Uint32Array(Uint8Array.from(bytes.flat()).buffer);
    palettes.set(key, colors);
  }
  return colors;
}

/** The diverging scale: entry 128 + v is the colour of v / 127. */
export const signedPalette = () => palette("signed", (index) => diverging((index - 128) / 127));

/** @param {number} index the same, from neutral to the colour of a class */
export const classPalette = (index) =>
  palette(`class ${index}`, (entry) =>
    mix(token("zero"), classColor(index), Math.max(0, entry - 128) / 127),
  );

/**
 * A value's place in `signedPalette`.
 * @param {number} value
 * @param {number} scale
 */
export const shade = (value, scale) =>
  128 + Math.round(127 * Math.max(-1, Math.min(1, value / scale || 0)));

/**
 * Fills a canvas, resized to the grid, with one pixel per cell.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {(cell: number) => number} colorAt a packed colour; cells count along the rows
 */
export function paintCells(canvas, width, height, colorAt) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let cell = 0; cell < pixels.length; cell++) pixels[cell] = colorAt(cell);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
