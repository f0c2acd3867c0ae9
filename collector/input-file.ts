// Opens a file as an `Input`: unpacking, progress and cancellation.
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { getSystemErrorMessage } from 'node:util';
import { createGunzip, gunzipSync } from 'node:zlib';
import { formatBytes } from '../analysis/units.ts';
import type { Input } from './format.ts';
import { InputError } from './input-error.ts';
import { LIMITS } from './limits.ts';

export interface ReadOptions {
  signal?: AbortSignal;
  /** Where to put temporary files. Pass a folder that is removed even if the reading thread is stopped. */
  scratch?: string;
  /** Rises to the file's size on disk as the work on it is done. */
  onProgress?: (bytesOfFileRead: number) => void;
}

const HEAD_BYTES = 64 * 1024;
const CHUNK_BYTES = 1024 * 1024;

/** By content alone: copies and downloads pack, unpack and rename files. */
const isGzip = (start: Buffer): boolean => start[0] === 0x1f && start[1] === 0x8b;

/** Turns a failure of the file system or of zlib into the user's one line. */
export function asInputError(path: string, error: unknown, offset?: number): unknown {
  const { code, errno, syscall, message } = error as NodeJS.ErrnoException;
  if (code === 'Z_BUF_ERROR') return new InputError(path, 'the gzip data is cut short', offset);
  if (code?.startsWith?.('Z_')) return new InputError(path, `the gzip data is damaged: ${message}`, offset);
  return syscall && errno ? new InputError(path, getSystemErrorMessage(errno)) : error;
}

/** A small file's content, unpacked if it is gzipped. Throws if it has more than `maxBytes`, packed or not. */
export function readWholeFile(path: string, maxBytes: number): Buffer {
  if (statSync(path).size > maxBytes) throw new Error(`larger than ${formatBytes(maxBytes)}`);
  const bytes = readFileSync(path);
  return isGzip(bytes) ? gunzipSync(bytes, { maxOutputLength: maxBytes }) : bytes;
}

export class InputFile {
  readonly path: string;
  size = 0;
  gzipped = false;
  head: Buffer = Buffer.alloc(0);

  private constructor(path: string) {
    this.path = path;
  }

  static async open(path: string): Promise<InputFile> {
    const file = new InputFile(path);
    const stats = await stat(path).catch((error: unknown) => Promise.reject(asInputError(path, error)));
    if (!stats.isFile()) throw new InputError(path, 'not a regular file');
    file.size = stats.size;
    await file.readHead();
    if (isGzip(file.head)) {
      file.gzipped = true;
      await file.readHead();
    }
    return file;
  }

  input({ signal, onProgress, scratch = tmpdir() }: ReadOptions = {}, replayShare = 0): Input {
    const report = (fraction: number) => {
      signal?.throwIfAborted();
      onProgress?.(Math.round(fraction * this.size));
    };
    return {
      path: this.path,
      gzipped: this.gzipped,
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
    const file = createReadStream(this.path, { highWaterMark: this.gzipped ? HEAD_BYTES : chunkSize });
    const gunzip = this.gzipped ? file.pipe(createGunzip({ chunkSize })) : null;
    file.on('error', (error) => gunzip?.destroy(error));
    let unpacked = 0;
    try {
      for await (const chunk of (gunzip ?? file) as AsyncIterable<Buffer>) {
        unpacked += chunk.length;
        const onDisk = gunzip?.bytesWritten ?? unpacked;
        if (unpacked > LIMITS.gzipGraceBytes && unpacked > onDisk * LIMITS.gzipRatio) {
          const cause = `unpacks to more than ${LIMITS.gzipRatio} times its size; if it is a real trace, gunzip it first`;
          throw new InputError(this.path, cause, onDisk);
        }
        onRead(onDisk);
        yield chunk;
      }
    } catch (error) {
      throw asInputError(this.path, error, gunzip?.bytesWritten);
    } finally {
      file.destroy();
      gunzip?.destroy();
    }
  }
}
