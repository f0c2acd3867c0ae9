import { createReadStream } from 'node:fs';
import type { Transform } from 'node:stream';
import type { Zlib } from 'node:zlib';
import { PACKED_CHUNK_BYTES, PackingFault } from './packing.ts';

/** Runs a file, or its bytes from `start` to `end` inclusive, through one of Node's decoders. */
export async function* decode(
  path: string,
  decoder: Transform & Zlib,
  onRead: (bytesOnDisk: number) => void,
  { start = 0, end = Infinity } = {},
): AsyncGenerator<Buffer> {
  const file = createReadStream(path, { start, end, highWaterMark: PACKED_CHUNK_BYTES });
  file.on('error', (error) => decoder.destroy(error));
  try {
    for await (const chunk of file.pipe(decoder) as AsyncIterable<Buffer>) {
      onRead(start + decoder.bytesWritten);
      yield chunk;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z')) throw error;
    onRead(start + decoder.bytesWritten);
    throw new PackingFault(code === 'Z_BUF_ERROR' ? 'is cut short' : `is damaged: ${message}`);
  } finally {
    file.destroy();
    decoder.destroy();
  }
}
