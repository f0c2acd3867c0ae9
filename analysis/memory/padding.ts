// An allocator may round a request up, and the program owns only what it asked for.
import type { Block } from '../records.ts';

type Sized = Pick<Block, 'size' | 'requestedSize'>;

export const requestedBytes = ({ requestedSize, size }: Sized): number => requestedSize ?? size;

export const isPadded = (block: Sized): boolean => requestedBytes(block) < block.size;
