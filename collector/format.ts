import type { OpenProcess } from '../analysis/events.ts';

/** One file to read, already unpacked if it was gzipped. */
export interface Input {
  path: string;
  /** Its first bytes, for recognising it. */
  head: Buffer;
  /** Its content from the start. Iterating reports progress and throws once the import is cancelled. */
  chunks(): AsyncIterable<Buffer>;
}

export interface Format {
  /** As in `ProcessInfo.format`. */
  id: string;
  /** For messages: "PyTorch snapshot". */
  name: string;
  recognises(input: Input): boolean;
  /** Throws `InputError` for anything wrong with the file. */
  read(input: Input, open: OpenProcess): Promise<void>;
}
