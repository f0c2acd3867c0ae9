import type { OpenProcess } from '../analysis/events.ts';

/** One file to read, already unpacked if it was compressed. */
export interface Input {
  path: string;
  packed: boolean;
  /** A folder for temporary files. */
  scratch: string;
  /** Its first bytes, for recognising it. */
  head: Buffer;
  /** Its content from the start. Iterating reports progress and throws once the import is cancelled. */
  chunks(): AsyncIterable<Buffer>;
  /** Reports how much of the work after reading is done, from 0 to 1. Throws once the import is cancelled. */
  replayed(fraction: number): Promise<void>;
}

export interface Format {
  /** As in `ProcessInfo.format`. */
  id: string;
  /** For messages: "PyTorch snapshot". */
  name: string;
  recognises(input: Input): boolean;
  /** For a log: text that marks it, however much other output comes first. */
  marker?: RegExp;
  /** Whether a recognised file may well be something else, so that a folder's other traces are read without it. */
  incidental?(input: Input): boolean;
  /** It mostly repeats a trace that lies beside it, so it is read from a folder only if that has no other. */
  secondHand?: boolean;
  /** Its usual file names. Such a file in a folder is reported as damaged, not passed over, if it is not recognised. */
  fileNames?: RegExp;
  /** The names of files that are read together with one of its own. */
  companions?: RegExp;
  /** The share of an import's time that comes after the last byte is read. */
  replayShare?: number;
  /** Throws `InputError` for anything wrong with the file. */
  read(input: Input, open: OpenProcess): Promise<void>;
}
