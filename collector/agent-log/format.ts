import type { Format } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { createDecoder } from './create-decoder.ts';
import { HEADER_BYTES, hasMagic, parseHeader } from './header.ts';

export const agentLogFormat: Format = {
  id: 'agent',
  name: 'Memlane agent log',
  fileNames: /\.mlog$/,
  recognises: (input) => hasMagic(input.head),

  async read(input, open) {
    const header = parseHeader(input.path, input.head);
    const decoder = createDecoder(input.path, header, open);
    let position = 0;
    for await (const chunk of input.chunks()) {
      decoder.push(chunk.subarray(Math.max(0, HEADER_BYTES - position), header.committed - position));
      position += chunk.length;
      if (position >= header.committed || decoder.stalled) break;
    }
    decoder.flush(header);
    if (!decoder.finish(header)) throw new NothingRecorded(input.path, 'the process never used a GPU');
  },
};
