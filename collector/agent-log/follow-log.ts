import { open as openFile, type FileHandle } from 'node:fs/promises';
import type { OpenProcess } from '../../analysis/events.ts';
import { createDecoder } from './create-decoder.ts';
import { HEADER_BYTES, parseHeader, type Header } from './header.ts';
import type { LogDecoder } from './log-decoder.ts';
import { CHUNK_HEADER_BYTES, startOf } from './v2/chunk.ts';

const PIECE_BYTES = 1 << 20;

export interface LogFollower {
  /** Emits what has been written since the last call. Calls must not overlap. */
  poll(): Promise<void>;
  /** Stops following. A log that has not ended gets its cut-short note. */
  finish(): void;
  readonly ended: boolean;
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Where its first chunk starts. That changes only when a flight recorder puts a later stretch in the file's place. */
function originOf(head: Buffer, { version }: Header): number {
  const chunk = head.subarray(HEADER_BYTES);
  return version > 1 && chunk.length === CHUNK_HEADER_BYTES ? startOf(chunk).time : 0;
}

/** Reads a log that is still being written, perhaps by another machine. */
export function followLog(path: string, open: OpenProcess): LogFollower {
  let reading: { decoder: LogDecoder; header: Header; origin: number } | null = null;
  let ended = false;

  function finish(): void {
    if (!ended) reading?.decoder.finish(reading.header);
    ended = true;
  }

  async function poll(): Promise<void> {
    if (ended) return;
    // Opening the file anew makes a network file system refresh it.
    const file = await openFile(path);
    try {
      const head = await readAt(file, 0, HEADER_BYTES + CHUNK_HEADER_BYTES);
      if (head.length < HEADER_BYTES) return;
      const header = parseHeader(path, head);
      const origin = originOf(head, header);
      if (reading && reading.origin !== origin) {
        reading.header = { ...reading.header, ending: 'replaced' };
        return finish();
      }
      if (header.ending === 'open' && reading && reading.decoder.offset >= header.committed) return;
      const decoder = reading?.decoder ?? createDecoder(path, header, open);
      reading = { decoder, header, origin };
      while (decoder.wanted < header.committed) {
        const piece = await readAt(file, decoder.wanted, Math.min(PIECE_BYTES, header.committed - decoder.wanted));
        if (ended) return;
        decoder.push(piece);
        if (piece.length === 0 || decoder.stalled) break;
      }
      decoder.flush(header);
      if (header.ending !== 'open' && decoder.offset >= header.committed) finish();
    } finally {
      await file.close();
    }
  }

  return {
    poll,
    finish,
    get ended() {
      return ended;
    },
  };
}
