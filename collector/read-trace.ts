// The collector's front door: from paths to events.
import type { OpenProcess } from '../analysis/events.ts';
import { ContentFault, InputError, NothingRecorded } from './input-error.ts';
import { InputFile, type ReadOptions } from './input-file.ts';
import { describeForeign, recognise } from './recognise.ts';

export { listInputs, listTraceFiles, type Listing } from './list-traces.ts';
export type { ReadOptions };

/** Reads one file of any supported format, packed or not. Throws `InputError`, or the signal's reason. */
export async function readTraceFile(path: string, open: OpenProcess, options: ReadOptions = {}): Promise<void> {
  options.signal?.throwIfAborted();
  const file = await InputFile.open(path);
  const quiet = file.input({ signal: options.signal });
  const formats = await recognise(quiet);
  if (formats.length === 0) throw new InputError(path, describeForeign(quiet), 0);
  let furthest = 0;
  // A log is read once for each tool in it.
  const onProgress = (bytes: number) => options.onProgress?.((furthest = Math.max(furthest, bytes)));
  const empty: NothingRecorded[] = [];
  for (const format of formats) {
    try {
      await format.read(file.input({ ...options, onProgress }, format.replayShare), open);
    } catch (error) {
      if (!(error instanceof NothingRecorded))
        throw error instanceof ContentFault ? new InputError(path, error.message) : error;
      if (empty.push(error) === formats.length) throw empty[0]!;
    }
  }
  options.onProgress?.(file.size);
}
