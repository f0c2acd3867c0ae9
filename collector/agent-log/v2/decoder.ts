import { plural } from '../../../analysis/units.ts';
import type { InputError } from '../../input-error.ts';
import { DamagedRecord } from '../fields.ts';
import { HEADER_BYTES, type Header } from '../header.ts';
import { LogDecoder, MAX_RECORD_BYTES } from '../log-decoder.ts';
import type { Identity } from '../process.ts';
import { CHUNK_HEADER_BYTES, lengthOf, matchesChecksum, startOf, stateOf, writtenPart } from './chunk.ts';
import { readProcess, TAGS } from './records.generated.ts';
import { READERS } from './records.ts';

const MAX_CHUNK_BYTES = 2 * MAX_RECORD_BYTES;
const SKIPPED = 'The log has records from a newer agent, which were skipped; upgrade Memlane to check them.';

function roughly(seconds: number): string {
  const [amount, unit] =
    seconds < 120 ? [seconds, 's'] : seconds < 7200 ? [seconds / 60, 'min'] : [seconds / 3600, 'h'];
  return `${Number(amount.toPrecision(3))} ${unit}`;
}

/** Format 2 is a run of chunks. Each is checked before it is decoded, but for a last one that is still open or cut. */
export class Format2Decoder extends LogDecoder {
  private chunkOffset = HEADER_BYTES;
  /** What has arrived from `chunkOffset` on. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  private neededBytes = CHUNK_HEADER_BYTES;
  private index: number | null = null;
  private mismatch: InputError | null = null;
  private hasSkipped = false;

  get wanted(): number {
    return this.chunkOffset + this.heldBytes;
  }

  push(piece: Buffer): void {
    this.held.push(piece);
    this.heldBytes += piece.length;
    if (this.heldBytes < this.neededBytes) return;
    let rest: Buffer = Buffer.concat(this.held);
    for (let length; (length = this.checkedLength(rest)) > 0; rest = rest.subarray(length)) {
      if (this.decodeChunk(rest.subarray(0, length)).length > 0) throw this.damaged('a chunk ends within a record');
      this.chunkOffset += length;
    }
    this.held = [rest];
    this.heldBytes = rest.length;
  }

  /** The last chunk is wanted again afterwards, since its header changes when it is sealed. */
  flush(latest: Header): void {
    const chunk = Buffer.concat(this.held);
    const written = writtenPart(chunk);
    const hasAll = this.wanted >= latest.committed && written === chunk && stateOf(chunk) !== 'unwritten';
    const failed = this.stalled && stateOf(chunk) === 'sealed' && written.length >= lengthOf(chunk);
    this.held = [];
    this.heldBytes = 0;
    this.neededBytes = CHUNK_HEADER_BYTES;
    this.stalled = false;
    // On a network file system, a live log's pages may arrive in any order.
    this.mismatch = failed ? this.damaged('a chunk does not match its checksum', this.chunkOffset) : null;
    if (this.mismatch && latest.ending === 'open') return;
    if (this.mismatch) throw this.mismatch;
    if (chunk.length > 0 && hasAll && latest.ending !== 'open') {
      throw this.damaged('its last chunk is not whole', this.chunkOffset);
    }
    if (written.length < CHUNK_HEADER_BYTES || stateOf(chunk) === 'unwritten') return;
    const next = stateOf(this.decodeChunk(written));
    if (stateOf(chunk) === 'sealed' && (next === 'sealed' || next === 'open')) {
      throw this.damaged('a chunk runs into the next', this.chunkOffset);
    }
  }

  override finish(latest: Header): boolean {
    if (this.mismatch) throw this.mismatch;
    return super.finish(latest);
  }

  /** The length of the chunk that `bytes` begin with, if it is sealed, whole and sound. Otherwise 0. */
  private checkedLength(bytes: Buffer): number {
    this.neededBytes = CHUNK_HEADER_BYTES;
    if (bytes.length < CHUNK_HEADER_BYTES) return 0;
    const state = stateOf(bytes);
    if (!state) throw this.damaged('a chunk lacks its mark', this.chunkOffset);
    const length = state === 'sealed' ? lengthOf(bytes) : bytes.length;
    if (length < CHUNK_HEADER_BYTES || length > MAX_CHUNK_BYTES) {
      throw this.damaged(`a chunk is shorter than its header or longer than ${MAX_CHUNK_BYTES >> 20} MiB`);
    }
    this.neededBytes = state === 'sealed' ? length : MAX_CHUNK_BYTES + 1;
    if (state !== 'unwritten' && bytes.length < this.neededBytes) return 0;
    this.stalled = state === 'unwritten' || !matchesChecksum(bytes.subarray(0, length));
    return this.stalled ? 0 : length;
  }

  /** Decodes what is new of the chunk at `chunkOffset`, and returns what is left of it. */
  private decodeChunk(chunk: Buffer): Buffer {
    if (this.offset === this.chunkOffset) {
      const { index, time, launches } = startOf(chunk);
      if (this.index !== null && index !== this.index + 1) throw this.damaged('a chunk is missing or repeated');
      if (this.index === null) this.fields.origin = time;
      if (time - this.fields.origin < this.fields.time || !Number.isSafeInteger(time + launches)) {
        throw this.damaged("a chunk's time or count is out of range");
      }
      this.index = index;
      this.fields.restart(time - this.fields.origin, launches);
      this.offset += CHUNK_HEADER_BYTES;
    }
    return this.decodeRecords(chunk.subarray(this.offset - this.chunkOffset));
  }

  private beginWith(identity: Identity): void {
    const { origin: startsAfterNs, launches } = this.fields;
    if (this.index === 0) return void this.begin({ ...identity, startsAfterNs });
    // The waits that order it with other processes may be among what was dropped, so it is compared with none.
    const { process } = this.begin({ ...identity, startsAfterNs, startsPaused: true, machine: undefined });
    const text = `The flight recorder dropped the first ${roughly(startsAfterNs / 1e9)} of the run, with ${plural(launches, 'launch', 'launches')}. Their races and peaks are unknown; the memory that they left live is known.`;
    process.emit({ type: 'note', kind: 'not-checked', text, blindSpot: 'forgotten' });
  }

  protected decode(tag: number): void {
    const { fields, contents } = this;
    fields.now();
    if (!contents) {
      if (tag !== TAGS.process) throw new DamagedRecord('it does not begin with its process');
      return this.beginWith(readProcess(fields));
    }
    const read = READERS[tag];
    if (read) {
      const event = read(fields, contents.ids);
      if (event) contents.process.emit(event);
    } else if (!this.hasSkipped) {
      this.hasSkipped = true;
      contents.process.emit({ type: 'note', kind: 'not-checked', text: SKIPPED, blindSpot: 'unread-call' });
    }
  }
}
