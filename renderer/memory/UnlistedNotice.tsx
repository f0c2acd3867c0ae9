import type { Instant } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { formatBytes } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';
import { listingAt, type Listing } from './unlisted.ts';

/** Less than this share of the memory in use may go unlisted without a word. */
const NEGLIGIBLE = 0.01;

function noticeOf({ partial, allocated, unlisted }: Listing): string | null {
  if (partial) return 'This reduced copy may lack some blocks of this instant, so the sums may be too low.';
  if (unlisted <= allocated * NEGLIGIBLE) return null;
  if (unlisted === allocated) return `The source gives the ${formatBytes(allocated)} in use only as a total.`;
  return `The source lists blocks for ${formatBytes(allocated - unlisted)} of the ${formatBytes(allocated)} in use. It gives the rest only as a total.`;
}

/** Warns where the blocks of an instant do not add up to the memory in use. */
export function UnlistedNotice({ instant: { process, device, time } }: { instant: Instant }) {
  const { source, overview } = useTrace();
  const { data: listing } = useQuery(
    () => listingAt({ source, overview }, { process, device, time }),
    [source, overview, process, device, time],
  );
  const notice = listing && noticeOf(listing);
  return (
    notice && (
      <p className="memory-notice" role="status">
        {notice}
      </p>
    )
  );
}
