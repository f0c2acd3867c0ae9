import type { Instant } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { findProcess } from '../state/devices.ts';
import { formatBytes } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';

/** Less than this share of the memory in use may go unlisted without a word. */
const NEGLIGIBLE = 0.01;

/** Warns where the blocks of an instant do not add up to the memory in use. */
export function UnlistedNotice({ instant: { process, device, time } }: { instant: Instant }) {
  const { source, overview } = useTrace();
  const { data: notice } = useQuery(async () => {
    if (overview.omitted.length === 0 && !findProcess(overview, process)?.startsMidRun) return null;
    const [listed, levels] = await Promise.all([
      source.liveBlocks({ process, device, time, sortBy: 'size', descending: true, offset: 0, limit: 1 }),
      source.levels({ process, device, from: time, to: time + 1, pixels: 1 }),
    ]);
    if (listed.partial) return 'This reduced copy may lack some blocks of this instant, so the sums may be too low.';
    const used = levels.allocated[0] ?? 0;
    const known = listed.bytesHeld.allocated ?? 0;
    if (used - known <= used * NEGLIGIBLE) return null;
    return `The source lists blocks for ${formatBytes(known)} of the ${formatBytes(used)} in use. It gives the rest only as a total.`;
  }, [source, overview, process, device, time]);
  return (
    notice && (
      <p className="memory-notice" role="status">
        {notice}
      </p>
    )
  );
}
