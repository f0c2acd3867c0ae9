import type { OpenProcess } from '../../analysis/events.ts';
import type { Header } from './header.ts';
import type { LogDecoder } from './log-decoder.ts';
import { Format1Decoder } from './v1/decoder.ts';
import { Format2Decoder } from './v2/decoder.ts';

export function createDecoder(path: string, header: Header, open: OpenProcess): LogDecoder {
  return new (header.version === 1 ? Format1Decoder : Format2Decoder)(path, header, open);
}
