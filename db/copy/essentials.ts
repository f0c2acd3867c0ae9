import { sumOf } from '../../analysis/sum.ts';
import { formatCount } from '../../analysis/units.ts';
import type { BlockDetail, Instant, Overview, TraceSource } from '../queries/trace-source.ts';
import { keptOoms } from './kept-ooms.ts';

/** What a copy of a large trace keeps whole. */
export interface Essentials {
  blocks: Iterable<number>;
  operations: Iterable<number>;
  /** Sentences for `Overview.omitted`. */
  omitted: string[];
}

function instantsThatMatter({ devices, ooms }: Overview): Instant[] {
  return devices.flatMap(({ process, device, peaks }) => {
    const failures = keptOoms(ooms, { process, device });
    const times = [peaks.allocated, peaks.requested, peaks.reserved, ...failures].flatMap((at) => at?.time ?? []);
    return [...new Set(times)].map((time) => ({ process, device, time }));
  });
}

/** Takes at most `maxLiveBlocks` for the peaks and failures. */
export async function essentials(source: TraceSource, maxLiveBlocks: number): Promise<Essentials> {
  const overview = await source.overview();
  const blocks = new Set<number>();
  const operations = new Set<number>();

  function keepWithNeighbours({ id, accesses, before, after }: BlockDetail): void {
    for (const block of [{ id }, ...before, ...after]) blocks.add(block.id);
    for (const { operation } of accesses) operations.add(operation.id);
  }

  for (const { earlier, later } of await source.findings()) {
    for (const { block } of [earlier, later]) {
      const detail = block && (await source.block(block.id));
      if (detail) keepWithNeighbours(detail);
    }
  }

  const instants = instantsThatMatter(overview);
  const limit = Math.ceil(maxLiveBlocks / Math.max(instants.length, 1));
  let cut = false;
  for (const instant of instants) {
    const page = await source.liveBlocks({ ...instant, sortBy: 'size', descending: true, offset: 0, limit });
    for (const { id } of page.blocks) blocks.add(id);
    cut ||= page.total > page.blocks.length;
  }

  const total = (what: 'blocks' | 'operations') => sumOf(overview.lanes, (lane) => lane[what]);
  const dropped = `${formatCount(total('blocks'))} blocks${total('operations') > 0 ? ` and ${formatCount(total('operations'))} operations` : ''}`;
  const omitted = [
    ...overview.omitted,
    `Most of the trace's ${dropped} appear only as an overview, so zooming in stops early.`,
    `Every finding is kept, with ${cut ? `the ${formatCount(limit)} largest` : 'all'} blocks that are live at each peak and at the last out-of-memory errors.`,
    'At other instants the Memory views miss blocks, and so does SQL.',
  ];
  return { blocks, operations, omitted };
}
