import type { StoredTrace } from './stored-trace.ts';

export const OUTCOMES = ['confirmed', 'harmless', 'not-reached'] as const;

/** What came of making a finding happen. */
export interface Confirmation {
  outcome: (typeof OUTCOMES)[number];
  /** One sentence. */
  detail: string;
}

export const confirmationOf = (trace: StoredTrace, finding: number): Confirmation | null =>
  trace.driver.all<Confirmation>('SELECT outcome, detail FROM _confirmation WHERE id = ?', finding)[0] ?? null;
