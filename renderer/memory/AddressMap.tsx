import { useVirtualizer } from '@tanstack/react-virtual';
import { max, sum } from 'd3';
import { useEffect, useMemo, useRef, useState } from 'react';
import type { Instant, LevelsAt, SegmentView } from '../../db/queries/trace-source.ts';
import { BlockLegend, useColourScheme } from '../blocks/Colours.tsx';
import { useSelectedBlockId } from '../selection/useSelectedBlock.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { findProcess, poolName, streamName } from '../state/devices.ts';
import { isFiltering } from '../state/filter.ts';
import { formatBytes, formatShare } from '../ui/format.ts';
import { Answer, EmptyState } from '../ui/states.tsx';
import { useQuery } from '../ui/useQuery.ts';
import { useSize } from '../ui/useSize.ts';
import { AddressTotals } from './AddressTotals.tsx';
import { narrowing } from './call-site.ts';
import { NothingHeld } from './NothingHeld.tsx';
import { SegmentBar } from './SegmentBar.tsx';
import { mapSegment, SEGMENT_ORDERS } from './segments.ts';

const ROW_HEIGHT = 26;
const NARROWEST_BAR = 8;

/** The blocks that pass the filter and belong to the selected call site; undefined when that is all of them. */
function useLitBlocks({ process, device, time }: Instant, found: SegmentView[]): Set<number> | undefined {
  const { source } = useTrace();
  const filter = useWorkspace((state) => state.filter);
  const callSite = useWorkspace((state) => state.callSite);
  const foldLibraries = useWorkspace((state) => state.foldLibraries);
  return useQuery(async () => {
    if (!isFiltering(filter) && !callSite) return undefined;
    const all = {
      sortBy: 'size',
      descending: true,
      offset: 0,
      limit: sum(found, ({ blocks }) => blocks.length),
    } as const;
    const narrowed = await narrowing(source, { process, device, time }, { filter, callSite, foldLibraries });
    const { blocks } = await source.liveBlocks({ process, device, time, ...all, ...narrowed });
    return new Set(blocks.map(({ id }) => id));
  }, [source, found, filter, callSite, foldLibraries]).data;
}

function Segments({ instant, found, levels }: { instant: Instant; found: SegmentView[]; levels: LevelsAt }) {
  const lit = useLitBlocks(instant, found);
  const { overview } = useTrace();
  const colours = useColourScheme();
  const selected = useSelectedBlockId();
  const [order, setOrder] = useState<keyof typeof SEGMENT_ORDERS>('size');
  const [toScale, setToScale] = useState(true);
  const [measure, { width }] = useSize();
  const scroller = useRef<HTMLDivElement>(null);
  const segments = useMemo(() => found.map(mapSegment).sort(SEGMENT_ORDERS[order].compare), [found, order]);
  // eslint-disable-next-line react-hooks/incompatible-library -- no compiler memoises this component
  const virtualizer = useVirtualizer({
    count: segments.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  useEffect(() => {
    const index = segments.findIndex(({ blocks }) => blocks.some(({ id }) => id === selected));
    if (index >= 0) virtualizer.scrollToIndex(index);
  }, [segments, selected, virtualizer]);

  const largest = max(segments, (segment) => segment.size) ?? 1;
  const severalPools = segments.some(({ pool, stream }) => pool !== segments[0]!.pool || stream === null);
  return (
    <>
      <div className="toolbar address-totals">
        <AddressTotals process={instant.process} segments={segments} levels={levels} />
        <span className="spacer" />
        <label className="field">
          <input type="checkbox" checked={toScale} onChange={(event) => setToScale(event.target.checked)} />
          One scale for all
        </label>
        <select aria-label="Order" value={order} onChange={(event) => setOrder(event.target.value as typeof order)}>
          {Object.entries(SEGMENT_ORDERS).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </div>
      <div ref={scroller} className="grid-scroller" role="table" aria-label="Address map">
        <div role="row" className="segment-row grid-head">
          <span role="columnheader">Segment</span>
          <span role="columnheader">Owner</span>
          <span role="columnheader" className="number">
            Size
          </span>
          <span role="columnheader" className="number">
            Used
          </span>
          <div role="columnheader" ref={measure}>
            Blocks and holes
          </div>
        </div>
        <div className="grid-body" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const segment = segments[index]!;
            const owner = [streamName(overview, segment.stream), severalPools && poolName(overview, segment.pool)]
              .filter(Boolean)
              .join(' · ');
            const barWidth = toScale ? Math.max(Math.round((width * segment.size) / largest), NARROWEST_BAR) : width;
            return (
              <div key={index} role="row" className="segment-row" style={{ top: start, height: ROW_HEIGHT }}>
                <code role="cell" className="ellipsis" title={segment.address}>
                  {segment.address}
                </code>
                <span role="cell" className="ellipsis muted" title={owner}>
                  {owner}
                </span>
                <span role="cell" className="number">
                  {formatBytes(segment.size)}
                </span>
                <span role="cell" className="number muted">
                  {formatShare(segment.size - segment.freeBytes, segment.size)}
                </span>
                <div role="cell">
                  {width > 0 && <SegmentBar segment={segment} width={barWidth} colours={colours} lit={lit} />}
                </div>
              </div>
            );
          })}
        </div>
      </div>
      <ul className="legend" aria-label="Address map legend">
        <BlockLegend />
        <li>
          <span className="swatch segment-bar" aria-hidden />
          Hole
        </li>
      </ul>
    </>
  );
}

export function AddressMap({ instant }: { instant: Instant }) {
  const { source, overview, revision } = useTrace();
  const { process, device, time } = instant;
  const query = useQuery(
    () =>
      Promise.all([
        source.addressMap({ process, device, time }),
        source.highestLevels({ process, device, from: time, to: time }),
      ]),
    [source, process, device, time, revision],
  );
  if (!findProcess(overview, process)?.sees.addresses) {
    return <EmptyState title="No address map" reason="This source does not record addresses." />;
  }
  return (
    <Answer query={query}>
      {([found, levels]) =>
        found.length > 0 ? (
          <Segments instant={instant} found={found} levels={levels} />
        ) : (
          <NothingHeld instant={instant} />
        )
      }
    </Answer>
  );
}
