import { useVirtualizer } from '@tanstack/react-virtual';
import { useRef, useState, type KeyboardEvent } from 'react';
import type { BlockPageRequest, BlockView, Instant, Overview } from '../../db/queries/trace-source.ts';
import { REGISTRATION_NAMES } from '../blocks/colouring.ts';
import { useColourScheme } from '../blocks/Colours.tsx';
import { useSelectedBlockId } from '../selection/useSelectedBlock.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { hasTimeline, streamName } from '../state/devices.ts';
import { Swatch } from '../ui/Badge.tsx';
import { formatBytes, formatMoment, frameName, plural } from '../ui/format.ts';
import { ErrorState, Latest, Loading } from '../ui/states.tsx';
import { useQuery } from '../ui/useQuery.ts';
import { narrowing } from './call-site.ts';
import { HOLDING_ORDER, HOLDINGS } from './holdings.ts';
import { NothingHeld } from './NothingHeld.tsx';

const ROW_HEIGHT = 25;
/** Three pages are at hand: the one in sight and its neighbours. */
const PAGE = 100;

interface Column {
  id: BlockPageRequest['sortBy'];
  title: string;
  width: string;
  className?: string;
  timed?: boolean;
  text(block: BlockView, overview: Overview): string;
}

const COLUMNS: Column[] = [
  { id: 'size', title: 'Size', width: '76px', className: 'number', text: (block) => formatBytes(block.size) },
  {
    id: 'site',
    title: 'Allocated by',
    width: 'minmax(180px, 1fr)',
    text: ({ site, label }) => [site && frameName(site), label].filter(Boolean).join(' · ') || 'no stack recorded',
  },
  { id: 'registration', title: 'Kind', width: '104px', text: (block) => REGISTRATION_NAMES[block.registration] },
  {
    id: 'stream',
    title: 'Stream',
    width: '100px',
    text: (block, overview) => streamName(overview, block.stream) ?? '–',
  },
  { id: 'address', title: 'Address', width: '124px', className: 'mono', text: (block) => block.address ?? '–' },
  {
    id: 'allocTime',
    title: 'Allocated',
    width: '88px',
    className: 'number',
    timed: true,
    text: (block) => (block.preexisting ? 'before trace' : formatMoment(block.allocTime)),
  },
  {
    id: 'freeTime',
    title: 'Freed',
    width: '88px',
    className: 'number',
    timed: true,
    text: (block) => (block.freeTime === null ? 'not in trace' : formatMoment(block.freeTime)),
  },
];

export function BlockTable({ instant }: { instant: Instant }) {
  const { source, overview, revision, store } = useTrace();
  const filter = useWorkspace((state) => state.filter);
  const callSite = useWorkspace((state) => state.callSite);
  const foldLibraries = useWorkspace((state) => state.foldLibraries);
  const selected = useSelectedBlockId();
  const colours = useColourScheme();
  const scroller = useRef<HTMLDivElement>(null);
  const [order, setOrder] = useState<Pick<BlockPageRequest, 'sortBy' | 'descending'>>({
    sortBy: 'size',
    descending: true,
  });
  const [offset, setOffset] = useState(0);

  const query = useQuery(async () => {
    const narrowed = await narrowing(source, instant, { filter, callSite, foldLibraries });
    return { offset, ...(await source.liveBlocks({ ...instant, ...order, ...narrowed, offset, limit: 3 * PAGE })) };
  }, [source, instant.process, instant.device, instant.time, filter, callSite, foldLibraries, order, offset, revision]);
  const { data: page, error } = query;

  // eslint-disable-next-line react-hooks/incompatible-library -- no compiler memoises this component
  const virtualizer = useVirtualizer({
    count: page?.total ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    scrollPaddingEnd: 2 * ROW_HEIGHT,
    overscan: 8,
    onChange: ({ range }) => setOffset(Math.max(Math.floor((range?.startIndex ?? 0) / PAGE) - 1, 0) * PAGE),
  });

  if (error) return <ErrorState error={error} />;
  if (!page) return <Loading />;
  if (page.total === 0) return <NothingHeld instant={instant} narrowed />;

  const select = (block: BlockView | undefined) => block && store.getState().select({ type: 'block', id: block.id });
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15 }[event.key];
    if (!step) return;
    event.preventDefault();
    const current = page.blocks.findIndex(({ id }) => id === selected);
    const wanted = current < 0 ? (virtualizer.range?.startIndex ?? 0) - page.offset : current + step;
    const index = Math.min(Math.max(wanted, 0), page.blocks.length - 1);
    select(page.blocks[index]);
    virtualizer.scrollToIndex(page.offset + index);
  };

  const subtotals = HOLDING_ORDER.flatMap((held) => {
    const bytes = page.bytesHeld[held];
    return bytes === undefined ? [] : `${formatBytes(bytes)} ${HOLDINGS[held].name.toLowerCase()}`;
  });
  const columns = COLUMNS.filter((column) => !column.timed || hasTimeline(overview));
  const gridTemplateColumns = `10px ${columns.map((column) => column.width).join(' ')}`;
  return (
    <Latest query={query}>
      <div
        ref={scroller}
        className="grid-scroller block-table"
        role="grid"
        aria-label="Live blocks"
        aria-rowcount={page.total + 1}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div role="row" className="block-row grid-head" style={{ gridTemplateColumns }}>
          <span />
          {columns.map(({ id, title, className }) => {
            const direction = order.descending ? 'descending' : 'ascending';
            const descending = id === order.sortBy ? !order.descending : id === 'size';
            return (
              <div
                key={id}
                role="columnheader"
                className={className}
                aria-sort={id === order.sortBy ? direction : undefined}
              >
                <button type="button" onClick={() => setOrder({ sortBy: id, descending })}>
                  {title}
                </button>
              </div>
            );
          })}
        </div>
        <div className="grid-body" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const block = page.blocks[index - page.offset];
            if (!block) return null;
            return (
              <div
                key={index}
                role="row"
                aria-rowindex={index + 2}
                aria-selected={block.id === selected}
                className="block-row"
                style={{ top: start, height: ROW_HEIGHT, gridTemplateColumns }}
                onClick={() => select(block)}
              >
                <Swatch colour={colours.colourOf(block)} hatched={(block.freeTime ?? Infinity) <= instant.time} />
                {columns.map(({ id, className = '', text }) => (
                  <span key={id} role="gridcell" className={`ellipsis ${className}`} title={text(block, overview)}>
                    {text(block, overview)}
                  </span>
                ))}
              </div>
            );
          })}
        </div>
      </div>
      <p className="legend">
        {plural(page.total, 'block')}: {subtotals.join(', ')}.
        {page.bytesHeld.pendingFree !== undefined && ' A hatched one is freed but not yet reusable.'}
      </p>
    </Latest>
  );
}
