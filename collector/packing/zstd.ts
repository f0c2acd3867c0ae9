// Node's decoder stops after one frame, and in some versions takes a cut frame for a whole one. So the frames are
// found here, as RFC 8878 lays them out.
import { type FileHandle, open } from 'node:fs/promises';
import { createZstdDecompress } from 'node:zlib';
import { CHUNK_BYTES, type Packing, PackingFault } from './packing.ts';
import { decode } from './zlib.ts';

const FRAME_MAGIC = 0xfd2fb528;
const isSkippable = (magic: number) => magic >>> 4 === 0x184d2a5;
const REPEATED_BYTE_BLOCK = 1;

async function numberAt(file: FileHandle, position: number, length: number): Promise<number> {
  const { bytesRead, buffer } = await file.read(Buffer.alloc(length), 0, length, position);
  if (bytesRead < length) throw new PackingFault('is cut short');
  return buffer.readUIntLE(0, length);
}

async function endOfFrame(file: FileHandle, start: number): Promise<number> {
  const flags = await numberAt(file, start + 4, 1);
  const singleSegment = (flags >> 5) & 1;
  const [windowBytes, dictionaryBytes] = [1 - singleSegment, [0, 1, 2, 4][flags & 3]!];
  let position = start + 5 + windowBytes + dictionaryBytes + [singleSegment, 2, 4, 8][flags >> 6]!;
  for (let isLast = false; !isLast;) {
    const block = await numberAt(file, position, 3);
    if (block === 0) throw new PackingFault('is damaged: it has zeros in place of a block');
    position += 3 + (((block >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : block >> 3);
    isLast = (block & 1) === 1;
  }
  const checksumBytes = flags & 4;
  return position + checksumBytes;
}

export const zstd: Packing = {
  name: 'zstd',
  suffix: '.zst',
  recognises: (start) =>
    start.length >= 4 && (start.readUInt32LE() === FRAME_MAGIC || isSkippable(start.readUInt32LE())),

  async *unpack(path, onRead) {
    const file = await open(path);
    try {
      const { size } = await file.stat();
      for (let start = 0, end; start < size; start = end) {
        const magic = await numberAt(file, start, 4);
        if (magic !== FRAME_MAGIC && !isSkippable(magic)) throw new PackingFault('is damaged: a frame lacks its mark');
        end = isSkippable(magic) ? start + 8 + (await numberAt(file, start + 4, 4)) : await endOfFrame(file, start);
        if (end > size) throw new PackingFault('is cut short');
        if (isSkippable(magic)) continue;
        yield* decode(path, createZstdDecompress({ chunkSize: CHUNK_BYTES }), onRead, { start, end: end - 1 });
      }
    } finally {
      await file.close();
    }
  },
};
