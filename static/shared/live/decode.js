/** Reads what app/live/encoding.py writes: a length, that much JSON, then the arrays' bytes. */

const ARRAYS = { int8: Int8Array, uint8: Uint8Array, float32: Float32Array, float64: Float64Array };
const text = new TextDecoder();

/**
 * @param {ArrayBuffer} buffer
 * @returns {any} a matrix comes back as a list of typed rows, so `matrix[i][j]` works
 */
export function decode(buffer) {
  const start = 4 + new DataView(buffer).getUint32(0, true);
  return JSON.parse(text.decode(new Uint8Array(buffer, 4, start - 4)), (_, value) => {
    if (!value?.$array) return value;
    const { shape, offset } = value;
    const Typed = ARRAYS[/** @type {keyof typeof ARRAYS} */ (value.$array)];
    const length = shape.at(-1);
    /** @param {number} i */
    const row = (i) =>
      new Typed(buffer, start + offset + i * length * Typed.BYTES_PER_ELEMENT, length);
    return shape.length === 1 ? row(0) : Array.from({ length: shape[0] }, (_, i) => row(i));
  });
}
