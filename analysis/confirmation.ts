// What came of making a finding happen, with `memlane confirm`.
export const OUTCOME_WORDS = {
  confirmed: 'Confirmed',
  harmless: 'Harmless in this run',
  'not-reached': 'Not reached',
} as const;

export interface Confirmation {
  outcome: keyof typeof OUTCOME_WORDS;
  /** A sentence or two on why. */
  detail: string;
}

export const describeConfirmation = ({ outcome, detail }: Confirmation): string =>
  `${OUTCOME_WORDS[outcome]}. ${detail}`;
