// The order of an explanation, which the command line and the app share.
import type { DeviceExplanation } from './insights/insights.ts';

/** Freeing a little is no answer to a request that is out of all proportion, or to another process on the card. */
export const savingsLead = ({ savings, ooms }: DeviceExplanation): boolean =>
  savings.some(({ makesRoom }) => makesRoom !== false || ooms[0]?.cause === 'live-memory');
