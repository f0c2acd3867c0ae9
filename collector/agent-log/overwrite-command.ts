// Changes a log's command line where it stands, so that every length and offset still holds.
import { DamagedRecord, Fields } from './fields.ts';
import { HEADER_BYTES } from './header.ts';
import { MAX_RECORD_BYTES } from './log-decoder.ts';
import { CHUNK_HEADER_BYTES, lengthOf, matchesChecksum, renewChecksum, stateOf } from './v2/chunk.ts';

/** Enough for the first record's tag and length. */
const LEAST_BYTES = HEADER_BYTES + CHUNK_HEADER_BYTES + 8;

/** `start` is the log from its first byte. The process record comes first, and its third text is the command. */
function layoutOf(start: Buffer, version: number) {
  const fields = new Fields();
  const chunk = start.subarray(HEADER_BYTES);
  const chunkEnd = version > 1 && stateOf(chunk) === 'sealed' ? HEADER_BYTES + lengthOf(chunk) : 0;
  fields.begin(start, HEADER_BYTES + (version > 1 ? CHUNK_HEADER_BYTES : 0) + 1, start.length);
  const recordEnd = LEAST_BYTES + Math.min(fields.number(), MAX_RECORD_BYTES);
  return { fields, chunkEnd, needed: Math.max(chunkEnd, recordEnd) };
}

function overwrite(start: Buffer, version: number, edit: (command: Buffer) => void): Buffer {
  try {
    const { fields, chunkEnd } = layoutOf(start, version);
    const chunk = start.subarray(HEADER_BYTES, chunkEnd);
    const wasSound = chunk.length >= CHUNK_HEADER_BYTES && matchesChecksum(chunk);
    if (version > 1) {
      // The record's time and flags.
      fields.number();
      fields.number();
    }
    fields.text();
    fields.text();
    const length = fields.number();
    edit(start.subarray(fields.position, fields.position + length));
    if (wasSound) renewChecksum(chunk);
  } catch (error) {
    // The log ends before its command.
    if (!(error instanceof DamagedRecord)) throw error;
  }
  return start;
}

/** The bytes of a log that has been read without error, after `edit` has changed those of its command. */
export async function* overwriteCommand(
  log: AsyncIterable<Buffer>,
  version: number,
  edit: (command: Buffer) => void,
): AsyncGenerator<Buffer> {
  let start: Buffer | null = Buffer.alloc(0);
  for await (const piece of log) {
    if (!start) {
      yield piece;
      continue;
    }
    start = Buffer.concat([start, piece]);
    if (start.length < LEAST_BYTES || start.length < layoutOf(start, version).needed) continue;
    yield overwrite(start, version, edit);
    start = null;
  }
  if (start) yield overwrite(start, version, edit);
}
