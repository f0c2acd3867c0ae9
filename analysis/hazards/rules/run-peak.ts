import type { Lifetimes } from '../../memory/lifetimes.ts';

/** The most that one GPU, or the host's pinned memory, has had allocated so far. Advice is measured against it. */
export const runPeak = (lifetimes: Lifetimes): number =>
  Math.max(0, ...lifetimes.totals().map(({ peaks }) => peaks.allocated?.bytes ?? 0));
