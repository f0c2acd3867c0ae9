// The collector's front door: from paths to events.
import type { OpenProcess } from '../analysis/events.ts';
import { InputError } from './input-error.ts';
import { InputFile, type ReadOptions } from './input-file.ts';
import { describeForeign, recognise } from './recognise.ts';

export { listTraceFiles } from './list-traces.ts';
export type { ReadOptions };

/** Reads one file of any supported format, gzipped or not. Throws `InputError`, or the signal's reason. */
export async function readTraceFile(path: string, open: OpenProcess, options: ReadOptions = {}): Promise<void> {
  options.signal?.throwIfAborted();
  const file = await InputFile.open(path);
  const quiet = file.input({ signal: options.signal });
  const format = await recognise(quiet);
  if (!format) throw new InputError(path, describeForeign(quiet), 0);
  await format.read(file.input(options, format.replayShare), open);
  options.onProgress?.(file.size);
}
