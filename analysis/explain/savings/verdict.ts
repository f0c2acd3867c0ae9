// What the savings come to, in a few sentences.
import { formatBytes } from '../../units.ts';
import type { Saving } from '../answers.ts';

/** A smaller fall is not worth an edit. */
export const LEAST_FALL = { share: 0.02, bytes: 2 ** 20 };

interface FailedRequest {
  size: number;
  fitsWithAll(): boolean;
}

export function verdict(savings: Saving[], peak: number, afterAll: number, failed: FailedRequest | undefined): string {
  const [first] = savings;
  if (!first) {
    const none = `No line was found whose memory, freed sooner, lowers the peak by ${LEAST_FALL.share * 100}%.`;
    return failed ? `${none} What the failed step had just made counts as needed: it might have been read next.` : none;
  }
  const fall = ({ peakBytesAfter }: Saving) => `falls from ${formatBytes(peak)} to ${formatBytes(peakBytesAfter)}`;
  const combined =
    formatBytes(afterAll) === formatBytes(first.peakBytesAfter)
      ? ''
      : ` With ${savings.length === 2 ? 'both' : `all ${savings.length}`} savings it falls to ${formatBytes(afterAll)}.`;
  if (!failed) return `${free(first)}, and the peak ${fall(first)}.${combined}`;

  const request = `the failed request of ${formatBytes(failed.size)}`;
  const enough = savings.find(({ makesRoom }) => makesRoom);
  if (!enough) {
    const room = failed.fitsWithAll()
      ? `Together they make room for ${request}. ${UNRECORDED}`
      : `That is not enough for ${request}.`;
    return `${free(first)}, and the peak so far ${fall(first)}.${combined} ${room}`;
  }
  const unless = enough.certain ? '' : ', if no later line needs that memory';
  const soFar = enough.peakBytesAfter < peak ? ` The peak so far ${fall(enough)}.` : '';
  return `${free(enough)}: that makes room for ${request}${unless}.${soFar} ${UNRECORDED}`;
}

const UNRECORDED = 'The work that the failure cut off may need more.';

const free = ({ name }: Saving): string => `Free what ${name} allocates sooner`;
