import type { BlockSpan } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { hasTimeline, poolName } from '../state/devices.ts';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatTime, frameName } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';
import { REGISTRATION_NAMES, type Colourable } from './colouring.ts';

/** What a tooltip says about a block: at once what its rectangle knows, then where it came from. */
export function BlockTooltip({ block }: { block: Colourable & Pick<BlockSpan, 'id' | 'size'> }) {
  const { source, overview } = useTrace();
  const { data } = useQuery(() => source.block(block.id), [source, block.id]);
  const detail = data?.id === block.id ? data : undefined;
  const { allocTime, freeTime } = block;
  const timed = hasTimeline(overview);
  const lifetime = freeTime === null ? 'never freed' : formatTime(freeTime - allocTime);
  const pending = detail?.deferred && freeTime !== null && (detail.reusableTime ?? overview.duration) - freeTime;
  return (
    <>
      <strong>{formatBytes(block.size)} block</strong>
      <Facts
        facts={[
          ['Kind', REGISTRATION_NAMES[block.registration]],
          ['Pool', poolName(overview, block.pool)],
          ['Lived', timed && (detail?.preexisting ? 'since before the trace' : lifetime)],
          ['Pending free', timed && pending && formatTime(pending)],
          ['Name', detail?.label],
          ['From', detail?.site && frameName(detail.site)],
        ]}
      />
      {detail?.site?.source && <code>{detail.site.source.trim()}</code>}
    </>
  );
}
