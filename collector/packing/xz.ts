import { open } from 'node:fs/promises';
import library from 'xz-decompress';
import { PACKED_CHUNK_BYTES, type Packing, PackingFault } from './packing.ts';

const MAGIC = Buffer.from('\xfd7zXZ\0', 'latin1');

/** The library decodes one file at a time: finish or leave one before starting the next. */
export const xz: Packing = {
  name: 'xz',
  suffix: '.xz',
  recognises: (start) => MAGIC.equals(start.subarray(0, MAGIC.length)),

  async *unpack(path, onRead) {
    const file = await open(path);
    let position = 0;
    // An empty piece tells the decoder that no further stream follows.
    const pull = async (source: ReadableStreamDefaultController<Uint8Array>) => {
      const { bytesRead, buffer } = await file.read(Buffer.alloc(PACKED_CHUNK_BYTES), 0, PACKED_CHUNK_BYTES, position);
      onRead((position += bytesRead));
      source.enqueue(buffer.subarray(0, bytesRead));
    };
    const reader = new library.XzReadableStream(new ReadableStream({ pull }, { highWaterMark: 0 })).getReader();
    try {
      for (let next; !(next = await reader.read()).done;) {
        if (next.value.length > 0) yield Buffer.from(next.value.buffer, next.value.byteOffset, next.value.length);
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall) throw error;
      throw new PackingFault('is damaged, cut short or packed with unusual options; try xz -d');
    } finally {
      // The library fails to cancel a stream that it has decoded to its end.
      await reader.cancel().catch(() => {});
      await file.close();
    }
  },
};
