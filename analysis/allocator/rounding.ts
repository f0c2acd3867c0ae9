// The sizes that PyTorch's caching allocator gives to blocks and segments.
import { type AllocatorSettings, MiB } from './settings.ts';

const MIN_BLOCK_SIZE = 512;
/** Rounded requests up to this size come from the small pool. */
export const SMALL_REQUEST_LIMIT = MiB;
export const SMALL_SEGMENT_SIZE = 2 * MiB;
/** From this size a request gets a segment made to measure. */
const OWN_SEGMENT_THRESHOLD = 10 * MiB;
const OWN_SEGMENT_GRANULE = 2 * MiB;

const POWERS_OF_TWO = Array.from({ length: 65 }, (_, power) => 2 ** power);

export interface Placement {
  smallPool: boolean;
  expandable: boolean;
}

export function roundUp(size: number, granule: number): number {
  return Math.ceil(size / granule) * granule;
}

/** The size that the allocator looks for when asked for `requested` bytes. */
export function roundSize(requested: number, settings: AllocatorSettings): number {
  if (requested <= MIN_BLOCK_SIZE) return MIN_BLOCK_SIZE;
  const power = floorLog2(requested);
  const ranges = settings.roundupDivisions;
  const divisions = ranges[Math.min(Math.max(power - 20, 0), ranges.length - 1)]!;
  const divided = divisions > 1 && requested > MIN_BLOCK_SIZE * divisions;
  return roundUp(requested, divided ? POWERS_OF_TWO[power]! / divisions : MIN_BLOCK_SIZE);
}

/** The size of the block carved from a free range: all of it, when the rest is not worth keeping. */
export function blockSize(
  requested: number,
  freeBytesAtAddress: number,
  { smallPool, expandable }: Placement,
  settings: AllocatorSettings,
): number {
  return carvedSize(roundSize(requested, settings), freeBytesAtAddress, smallPool || expandable, settings);
}

/** As `blockSize`, for a `size` that is already rounded. Small and expandable pools split off any remainder. */
export function carvedSize(
  size: number,
  freeBytesAtAddress: number,
  splitsFinely: boolean,
  settings: AllocatorSettings,
): number {
  const rest = freeBytesAtAddress - size;
  const splits = splitsFinely ? rest >= MIN_BLOCK_SIZE : size < settings.maxSplitSize && rest > SMALL_REQUEST_LIMIT;
  return splits ? size : Math.max(size, freeBytesAtAddress);
}

/** What the allocator asks of the driver when no cached block suits a rounded `size`. */
export function segmentSize(size: number, settings: AllocatorSettings): number {
  if (size <= SMALL_REQUEST_LIMIT) return SMALL_SEGMENT_SIZE;
  return size < OWN_SEGMENT_THRESHOLD ? settings.largeSegmentSize : roundUp(size, OWN_SEGMENT_GRANULE);
}

function floorLog2(size: number): number {
  return size < 2 ** 32 ? 31 - Math.clz32(size) : 63 - Math.clz32(size / 2 ** 32);
}
