import { createGunzip } from 'node:zlib';
import { CHUNK_BYTES, type Packing } from './packing.ts';
import { decode } from './zlib.ts';

export const gzip: Packing = {
  name: 'gzip',
  suffix: '.gz',
  recognises: (start) => start[0] === 0x1f && start[1] === 0x8b,
  unpack: (path, onRead) => decode(path, createGunzip({ chunkSize: CHUNK_BYTES }), onRead),
};
