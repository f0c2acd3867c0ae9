// Holds each card's peaks, and each host's pinned memory, against a budget.
import { members } from '../../db/queries/job/roster.ts';
import { sharedPeaks, type BudgetLevel } from '../../db/queries/job/shared-peaks.ts';
import { overview } from '../../db/queries/overview.ts';
import type { StoredTrace } from '../../db/queries/stored-trace.ts';

/** In bytes. */
export type Budget = Partial<Record<BudgetLevel, number>>;

export interface Overrun {
  /** Of those that share the card or host, the one that holds most. */
  process: string;
  device: number;
  level: BudgetLevel;
  peakBytes: number;
  budgetBytes: number;
  /** All whose memory is in the peak. */
  processes: string[];
  /** No UUID says that they share a card: their logs give the same host, ordinal and model. */
  cardAssumed: boolean;
}

/** The highest first. */
export function overruns(trace: StoredTrace, budget: Budget): Overrun[] {
  return (['allocated', 'reserved', 'pinned'] as const).flatMap((level) => {
    const budgetBytes = budget[level];
    if (budgetBytes === undefined) return [];
    const peaks = sharedPeaks(trace, level);
    if (!peaks) throw new Error(`${overview(trace).title}: this trace has no ${level} peak to hold against the budget`);
    return peaks
      .filter(({ bytes }) => bytes > budgetBytes)
      .sort((a, b) => b.bytes - a.bytes)
      .map(({ bytes, users, assumed }) => {
        const processes = users.map(({ process }) => members(trace).get(process)!.name);
        const { device } = users[0]!;
        return {
          process: processes[0]!,
          device,
          level,
          peakBytes: bytes,
          budgetBytes,
          processes,
          cardAssumed: assumed,
        };
      });
  });
}
