import { HOST } from '../events.ts';
import type { Block } from '../records.ts';

/** Pinned or managed memory, which the host can read and write without a copy. */
export const isHostAccessible = ({ device, registration }: Pick<Block, 'device' | 'registration'>): boolean =>
  device === HOST || registration === 'managed';
