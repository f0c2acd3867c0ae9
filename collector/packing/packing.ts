/** One kind of compression. */
export interface Packing {
  name: string;
  /** Of a file's name. */
  suffix: string;
  recognises(start: Buffer): boolean;
  /** Gives all of the file's content or throws. `onRead` takes how much of the file has been used. */
  unpack(path: string, onRead: (bytesOnDisk: number) => void): AsyncIterable<Buffer>;
}

/** Its message follows "the xz data". */
export class PackingFault extends Error {}

export const PACKED_CHUNK_BYTES = 64 * 1024;
export const CHUNK_BYTES = 1024 * 1024;
