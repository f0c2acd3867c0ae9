import type { Holding } from '../../db/queries/trace-source.ts';

/** In the order in which they are shown. They are never added up, since no other figure would match the sum. */
export const HOLDINGS: Record<Holding, { name: string; meaning: string; colour: string }> = {
  allocated: { name: 'Allocated', meaning: 'Live blocks, after rounding', colour: 'var(--level-allocated)' },
  pendingFree: { name: 'Pending free', meaning: 'Freed, but not yet reusable', colour: 'var(--level-pending)' },
  outOfPool: {
    name: 'Outside pools',
    meaning: 'What this process took straight from the driver, without its context or other processes',
    colour: 'var(--level-out-of-pool)',
  },
  borrowed: {
    name: 'Held elsewhere',
    meaning: 'Addresses for memory that another process or mapping counts',
    colour: 'var(--series-other)',
  },
};

export const HOLDING_ORDER = Object.keys(HOLDINGS) as Holding[];
