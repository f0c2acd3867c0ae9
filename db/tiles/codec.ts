// Packs records by column: a byte for the column's size, its least value as a float, then each value's distance
// from that in 0, 2 or 4 bytes, or else the value itself in 8. All little-endian. Unlike a general compressor,
// this costs less time than it saves in writing.
import type { Records } from './layout.ts';

const COLUMN_HEADER_BYTES = 9;

function bytesPerValue(range: number, integers: boolean): number {
  if (!integers || !(range < 2 ** 32)) return 8;
  return range < 2 ** 16 ? 2 : 4;
}

export function packRecords(records: Records, width: number): Uint8Array {
  const packed = new Uint8Array(width * COLUMN_HEADER_BYTES + records.length * 8);
  const view = new DataView(packed.buffer);
  const { length } = records;
  let at = 0;
  for (let column = 0; column < width; column++) {
    let least = Infinity;
    let most = -Infinity;
    let integers = true;
    for (let i = column; i < length; i += width) {
      const value = records[i]!;
      if (value < least) least = value;
      if (value > most) most = value;
      if (Math.floor(value) !== value) integers = false;
    }
    const bytes = least === most ? 0 : bytesPerValue(most - least, integers);
    view.setUint8(at, bytes);
    view.setFloat64(at + 1, least, true);
    at += COLUMN_HEADER_BYTES;
    if (bytes === 2)
      for (let i = column; i < length; i += width, at += 2) view.setUint16(at, records[i]! - least, true);
    if (bytes === 4)
      for (let i = column; i < length; i += width, at += 4) view.setUint32(at, records[i]! - least, true);
    if (bytes === 8) for (let i = column; i < length; i += width, at += 8) view.setFloat64(at, records[i]!, true);
  }
  return packed.subarray(0, at);
}

/** Throws a RangeError if `packed` is too short. */
export function unpackRecords(packed: Uint8Array, count: number, width: number): Records {
  const view = new DataView(packed.buffer, packed.byteOffset, packed.byteLength);
  const length = count * width;
  const records = new Float64Array(length);
  let at = 0;
  for (let column = 0; column < width; column++) {
    const bytes = view.getUint8(at);
    const least = view.getFloat64(at + 1, true);
    at += COLUMN_HEADER_BYTES;
    if (bytes === 0) for (let i = column; i < length; i += width) records[i] = least;
    if (bytes === 2)
      for (let i = column; i < length; i += width, at += 2) records[i] = least + view.getUint16(at, true);
    if (bytes === 4)
      for (let i = column; i < length; i += width, at += 4) records[i] = least + view.getUint32(at, true);
    if (bytes === 8) for (let i = column; i < length; i += width, at += 8) records[i] = view.getFloat64(at, true);
  }
  return records;
}
