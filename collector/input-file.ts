// Opens a file as an `Input`: unpacking, progress and cancellation.
import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { getSystemErrorMessage } from 'node:util';
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { formatBytes } from '../analysis/units.ts';
import type { Input } from './format.ts';
import { InputError } from './input-error.ts';
import { LIMITS } from './limits.ts';
import { gzip } from './packing/gzip.ts';
import { PACKINGS } from './packing/index.ts';
import { CHUNK_BYTES, type Packing, PackingFault } from './packing/packing.ts';
import { zstd } from './packing/zstd.ts';

export interface ReadOptions {
  signal?: AbortSignal;
  /** Where to put temporary files. Pass a folder that is removed even if the reading thread is stopped. */
  scratch?: string;
  /** Rises to the file's size on disk as the work on it is done. */
  onProgress?: (bytesOfFileRead: number) => void;
}

const HEAD_BYTES = 64 * 1024;

/** Turns a failure of the file system into the user's one line. */
export function asInputError(path: string, error: unknown): unknown {
  const { errno, syscall } = error as NodeJS.ErrnoException;
  return syscall && errno ? new InputError(path, getSystemErrorMessage(errno)) : error;
}

/** A small file's content, out of gzip or zstd. Throws if it has more than `maxBytes`, packed or not. */
export function readWholeFile(path: string, maxBytes: number): Buffer {
  if (statSync(path).size > maxBytes) throw new Error(`larger than ${formatBytes(maxBytes)}`);
  const bytes = readFileSync(path);
  const unpack = gzip.recognises(bytes) ? gunzipSync : zstd.recognises(bytes) ? zstdDecompressSync : null;
  return unpack?.(bytes, { maxOutputLength: maxBytes }) ?? bytes;
}

export class InputFile {
  readonly path: string;
  size = 0;
  head: Buffer = Buffer.alloc(0);
  private packing: Packing | undefined;

  private constructor(path: string) {
    this.path = path;
  }

  static async open(path: string): Promise<InputFile> {
    const file = new InputFile(path);
    const stats = await stat(path).catch((error: unknown) => Promise.reject(asInputError(path, error)));
    if (!stats.isFile()) throw new InputError(path, 'not a regular file');
    file.size = stats.size;
    await file.readHead();
    // By content alone: copies and downloads pack, unpack and rename files.
    file.packing = PACKINGS.find((packing) => packing.recognises(file.head));
    if (file.packing) await file.readHead();
    return file;
  }

  get packed(): boolean {
    return this.packing !== undefined;
  }

  /** Of the unpacked content. */
  async digest(): Promise<string> {
    const hash = createHash('sha256');
    for await (const chunk of this.input().chunks()) hash.update(chunk);
    return hash.digest('hex');
  }

  input({ signal, onProgress, scratch = tmpdir() }: ReadOptions = {}, replayShare = 0): Input {
    const report = (fraction: number) => {
      signal?.throwIfAborted();
      onProgress?.(Math.round(fraction * this.size));
    };
    return {
      path: this.path,
      packed: this.packed,
      scratch,
      head: this.head,
      chunks: () => this.chunks(CHUNK_BYTES, (bytes) => report(Math.min(1, bytes / this.size) * (1 - replayShare))),
      async replayed(fraction) {
        await setImmediate();
        report(1 - replayShare + fraction * replayShare);
      },
    };
  }

  private async readHead(): Promise<void> {
    this.head = Buffer.alloc(0);
    for await (const chunk of this.chunks(HEAD_BYTES, () => {})) {
      this.head = Buffer.concat([this.head, chunk]);
      if (this.head.length >= HEAD_BYTES) break;
    }
  }

  private async *chunks(chunkSize: number, onRead: (bytesOnDisk: number) => void): AsyncGenerator<Buffer> {
    const { path, packing } = this;
    let [unpacked, onDisk] = [0, 0];
    try {
      const source: AsyncIterable<Buffer> =
        packing?.unpack(path, (bytes) => (onDisk = bytes)) ?? createReadStream(path, { highWaterMark: chunkSize });
      for await (const chunk of source) {
        unpacked += chunk.length;
        if (!packing) onDisk = unpacked;
        if (unpacked > LIMITS.packingGraceBytes && unpacked > onDisk * LIMITS.packingRatio) {
          const cause = `unpacks to more than ${LIMITS.packingRatio} times its size; if it is a real trace, unpack it first`;
          throw new InputError(path, cause, onDisk);
        }
        onRead(onDisk);
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof PackingFault)) throw asInputError(path, error);
      throw new InputError(path, `the ${packing!.name} data ${error.message}`, onDisk);
    }
  }
}
