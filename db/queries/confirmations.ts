import type { Confirmation } from '../../analysis/confirmation.ts';
import type { StoredTrace } from './stored-trace.ts';

export const confirmationOf = (trace: StoredTrace, finding: number): Confirmation | null =>
  trace.driver.all<Confirmation>('SELECT outcome, detail FROM _confirmation WHERE id = ?', finding)[0] ?? null;
