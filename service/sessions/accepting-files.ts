import { readBaseline } from '../check/baseline.ts';
import { readSuppressions } from '../check/suppressions.ts';
import type { AcceptingFiles } from './messages.ts';

export const NO_ACCEPTING_FILES: AcceptingFiles = { suppressions: [], baseline: [] };

export const pathsOf = ({ suppressions, baseline }: AcceptingFiles): string[] => [...suppressions, ...baseline];

/** Throws the first mistake in them. */
export async function checkAcceptingFiles({ suppressions, baseline }: AcceptingFiles): Promise<void> {
  for (const file of suppressions) await readSuppressions(file);
  for (const file of baseline) await readBaseline(file);
}
