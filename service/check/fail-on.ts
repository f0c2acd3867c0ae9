import { FINDING_KINDS, SEVERITIES, UNSEEN_KINDS } from '../../analysis/records.ts';

const WORDS = ['oom', 'leak', 'stale-baseline', ...SEVERITIES, ...FINDING_KINDS, ...UNSEEN_KINDS] as const;

/** Something that fails a check besides what always does. */
export type FailOn = (typeof WORDS)[number];

/** Reads "oom,leak", and adds it to `earlier`. */
export function parseFailOn(text: string, earlier: FailOn[] = []): FailOn[] {
  const words = text.split(',').map((word) => {
    const known = WORDS.find((each) => each === word.trim().toLowerCase());
    if (known) return known;
    throw new Error(`--fail-on cannot take "${word.trim()}"; it takes ${[...new Set(WORDS)].join(', ')}`);
  });
  return [...earlier, ...words];
}
