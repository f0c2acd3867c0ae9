import type { OperationMark } from '../../db/queries/trace-source.ts';
import { BlockTooltip } from '../blocks/BlockTooltip.tsx';
import { useTrace } from '../state/context.ts';
import { streamName } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatMoment, formatTime, frameName, plural } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';
import type { Hit } from './hit-test.ts';
import { LevelsTooltip } from './LevelsTooltip.tsx';
import type { BandColours } from './useBandColours.ts';

function OperationTooltip({ mark }: { mark: OperationMark }) {
  const { source, overview } = useTrace();
  const { data } = useQuery(() => source.operation(mark.id), [source, mark.id]);
  const detail = data?.id === mark.id ? data : undefined;
  return (
    <>
      <strong className="ellipsis">{detail?.operator ?? mark.name}</strong>
      <Facts
        facts={[
          ['Kind', mark.kind],
          ['Called at', formatMoment(mark.time)],
          ['Waits for', mark.waitsFor && streamName(overview, mark.waitsFor.stream)],
          ['From', detail?.site && frameName(detail.site)],
        ]}
      />
      {mark.count > 1 && (
        <span className="muted">{plural(mark.count, 'operation')} here. Double-click to zoom in.</span>
      )}
    </>
  );
}

export function HitTooltip({ hit, bandColours }: { hit: Hit; bandColours?: BandColours }) {
  switch (hit.type) {
    case 'block':
      return <BlockTooltip block={hit.block} />;
    case 'operation':
      return <OperationTooltip mark={hit.mark} />;
    case 'levels':
      return <LevelsTooltip hit={hit} colours={bandColours} />;
    case 'cluster':
      return (
        <>
          <strong>Blocks too small to draw one by one</strong>
          <span className="muted">
            {formatBytes(hit.cluster.size)} of addresses over {formatTime(spanOf(hit.cluster))}. Click to zoom in.
          </span>
        </>
      );
    case 'range': {
      const queuedAt = 'queuedAt' in hit.range ? hit.range.queuedAt : null;
      return (
        <>
          <strong className="ellipsis">{hit.range.name}</strong>
          <Facts
            facts={[
              ['Starts', formatMoment(hit.range.from)],
              ['Lasts', formatTime(spanOf(hit.range))],
              [
                'Queued',
                queuedAt !== null &&
                  `${formatMoment(queuedAt)}, ${formatTime(Math.max(hit.range.from - queuedAt, 0))} before`,
              ],
              ['Thread', 'thread' in hit.range && hit.range.thread],
            ]}
          />
          <span className="muted">Double-click to zoom to it.</span>
        </>
      );
    }
  }
}
