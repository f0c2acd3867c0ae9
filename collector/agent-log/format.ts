import type { Format } from '../format.ts';
import { InputError, NothingRecorded } from '../input-error.ts';
import { createDecoder } from './create-decoder.ts';
import { HEADER_BYTES, hasMagic, MAGIC, parseHeader } from './header.ts';
import { preloadSymbols } from './sidecar.ts';

export const agentLogFormat: Format = {
  id: 'agent',
  name: 'Memlane agent log',
  fileNames: /\.mlog$/,
  companions: /\.mlog\.(?:symbols|lookups|next)$|^\.sequence-/,
  recognises: (input) => hasMagic(input.head),

  async read(input, open) {
    const header = parseHeader(input.path, input.head);
    const decoder = createDecoder(input.path, header, open);
    decoder.symbols = await preloadSymbols(input.path);
    let position = 0;
    let beyond: Buffer = Buffer.alloc(0);
    // Reading on past the log's end also lets a packed file check its sum.
    for await (const chunk of input.chunks()) {
      const end = Math.max(0, header.committed - position);
      if (end > 0 && !decoder.stalled) decoder.push(chunk.subarray(Math.max(0, HEADER_BYTES - position), end));
      beyond = Buffer.concat([beyond.subarray(-MAGIC.length), chunk.subarray(end)]);
      if (beyond.includes(MAGIC)) {
        throw new InputError(
          input.path,
          'another agent log follows this one; keep each in its own file',
          header.committed,
        );
      }
      position += chunk.length;
    }
    decoder.flush(header);
    if (!decoder.finish(header)) throw new NothingRecorded(input.path, 'the process never used a GPU');
  },
};
