// The page that trace_plot and segment_plot write in torch.cuda._memory_viz. It holds a snapshot in base64.
import type { Format, Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { pytorchSnapshotFormat } from './format.ts';

const FILE_LIST = /\blocal_files\s*=\s*\[\s*\{[^{}]{0,4096}"base64"/;
const OPENING = /"base64"\s{0,8}:\s{0,8}"/;
const MAX_OPENING_LENGTH = 32;

export const pytorchPageFormat: Format = {
  id: 'pytorch-page',
  name: 'PyTorch memory plot',
  recognises: ({ head }) => FILE_LIST.test(head.toString('latin1')),
  secondHand: true,
  replayShare: pytorchSnapshotFormat.replayShare,
  read: (input, open) => pytorchSnapshotFormat.read({ ...input, chunks: () => embeddedPickles(input) }, open),
};

async function* embeddedPickles(input: Input): AsyncGenerator<Buffer> {
  const decode = (digits: string) => {
    if (/[^A-Za-z\d+/=]/.test(digits)) throw new InputError(input.path, "the page's snapshot is not valid base64");
    return Buffer.from(digits, 'base64');
  };
  let [text, inside] = ['', false];
  for await (const chunk of input.chunks()) {
    text += chunk.toString('latin1');
    for (let mark; (mark = (inside ? /"/ : OPENING).exec(text)); inside = !inside) {
      if (inside) yield withoutPadding(decode(text.slice(0, mark.index)));
      text = text.slice(mark.index + mark[0].length);
    }
    // The last whole group of four digits waits, since it may hold the padding.
    const done = Math.max(0, text.length - (inside ? 4 + (text.length % 4) : MAX_OPENING_LENGTH));
    if (inside) yield decode(text.slice(0, done));
    text = text.slice(done);
  }
}

/** PyTorch fills the pickle up to a multiple of three bytes with zeros. */
const withoutPadding = (bytes: Buffer) => bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
