import { gzip } from './gzip.ts';
import { xz } from './xz.ts';
import { zstd } from './zstd.ts';

export const PACKINGS = [gzip, zstd, xz];

/** What a file's name may gain by being packed, or nothing. */
export const PACKED_SUFFIXES = ['', ...PACKINGS.map(({ suffix }) => suffix)];

/** Also takes off the suffixes of packings that are not read, so that such a file is refused by name. */
export const unpackedName = (name: string): string =>
  name.replace(/\.(?:gz|xz|zstd?|bz2|lz4|lzma|lzo?|br|Z|zip|7z)$/, '');
