import { beforeAll, describe, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { holdsMemoryAt, randomRun } from '../support/random-run.ts';
import { traceFromEvents } from '../support/traces.ts';

const GPU = { process: 0, device: 0 };
const hex = (address: bigint) => `0x${address.toString(16)}`;
const total = (blocks: { size: number }[]) => blocks.reduce((sum, { size }) => sum + size, 0);

describe.each([
  ['ordinary addresses', 0x7f00_0000_0000n],
  ['addresses across 2^52', 2n ** 52n - 2n ** 20n + 1n],
  ['addresses across 2^63', 2n ** 63n - 2n ** 20n + 1n],
  ['addresses up to 2^64', 2n ** 64n - 2n ** 22n - 1n],
])('with %s', (_, base) => {
  const run = randomRun({ seed: 3, steps: 12_000, base, work: 0.5, leak: 0.01 });
  const sample = run.blocks.filter(({ id, reusableTime }) => id % 97 === 0 || reusableTime === null);
  const instants = sample
    .slice(0, 20)
    .flatMap((block) => [block.allocTime, block.freeTime ?? 0, block.reusableTime ?? 1]);
  let trace: OpenTrace;
  beforeAll(async () => void (trace = await traceFromEvents(run.events)));

  it('selects every block exactly', async () => {
    const facts = ({ id, address, size, allocTime, freeTime, reusableTime }: (typeof sample)[number]) =>
      [id, hex(address!), size, allocTime, freeTime, reusableTime].join();
    const query = 'SELECT id, address, size, alloc_ns, free_ns, reusable_ns FROM blocks ORDER BY id';
    const { rows } = await trace.source.sql({ query, maxRows: Infinity });
    expect(rows.map((row) => row.join())).toEqual(run.blocks.map(facts));
  });

  it('gives the same blocks at an instant in the table, the flame graph and the map', async () => {
    for (const time of instants.filter(Boolean)) {
      const live = run.blocks
        .filter((block) => holdsMemoryAt(block, time))
        .sort((a, b) => Number(a.address - b.address));
      const order = { sortBy: 'address', descending: false, offset: 0, limit: 100 } as const;
      const page = await trace.source.liveBlocks({ ...GPU, time, ...order });
      expect(page).toMatchObject({ total: live.length, totalBytes: total(live), partial: false });
      expect(page.blocks.map(({ address }) => address)).toEqual(live.map(({ address }) => hex(address)));

      const usage = await trace.source.usageByStack({ ...GPU, time });
      const groups = Map.groupBy(
        live,
        ({ site, freeTime }) => `site${site}.py ${(freeTime ?? Infinity) <= time ? 'pendingFree' : 'allocated'}`,
      );
      expect(usage.map(({ site, held, bytes }) => [`${site!.file} ${held}`, bytes]).sort()).toEqual(
        [...groups].map(([name, own]) => [name, total(own)]).sort(),
      );

      const map = await trace.source.addressMap({ ...GPU, time });
      expect(map.map(({ address }) => address)).toEqual([hex(base)]);
      expect(map[0]!.blocks.map(({ id, offset, pendingFree }) => [id, offset, pendingFree])).toEqual(
        live.map(({ id, address, freeTime }) => [id, Number(address - base), (freeTime ?? Infinity) <= time]),
      );
    }
  });

  it('finds a block’s accesses and the tenants on either side of it', async () => {
    const byAddress = Map.groupBy(run.blocks, ({ address }) => address);
    for (const block of sample) {
      const detail = (await trace.source.block(block.id))!;
      const tenants = byAddress.get(block.address)!;
      const index = tenants.indexOf(block);
      expect([detail.before[0]?.id, detail.after[0]?.id]).toEqual([tenants[index - 1]?.id, tenants[index + 1]?.id]);
      expect(detail.accessCount).toBe(block.accesses);
      expect(detail.accesses).toHaveLength(Math.min(block.accesses, 24));
      const query = `SELECT min(operation_id), max(operation_id) FROM accesses WHERE block_id = ${block.id}`;
      if (block.accesses <= 24) continue;
      const ends = [detail.accesses[0]!.operation.id, detail.accesses.at(-1)!.operation.id];
      expect((await trace.source.sql({ query, maxRows: 1 })).rows).toEqual([ends]);
    }
  });
});

const POOL: TraceEvent = { type: 'pool', id: 1, allocator: 'other', name: 'pool', graphPrivate: false };

it('stacks blocks without addresses, and tells apart many labels on one stack', async () => {
  const allocs = Array.from({ length: 40 }, (_, index): TraceEvent => {
    const sizes = { requestedSize: 100, size: 100 };
    return {
      type: 'alloc',
      time: 0,
      address: null,
      device: 0,
      pool: 1,
      stream: null,
      stack: 0,
      label: `t${index}`,
      ...sizes,
    };
  });
  const { source } = await traceFromEvents([POOL, ...allocs], { sees: { addresses: false, clock: false } });
  const { lanes, duration } = await source.overview();
  const { blocks } = await source.laneWindow({ lane: lanes[0]!.id, from: 0, to: duration, pixels: 500 });
  expect(blocks.map(({ offset }) => offset).sort((a, b) => a - b)).toEqual(allocs.map((_, index) => index * 100));
  expect(await source.block(40)).toMatchObject({ address: null, label: 't39', before: [], after: [] });
  expect(await source.addressMap({ ...GPU, time: duration })).toEqual([]);
  expect(await source.usageByStack({ ...GPU, time: duration, filter: { stackText: 't3' } })).toHaveLength(11);
});

it('gives each thread’s ranges rows of their own, and keeps those under a pixel', async () => {
  const range = (name: string, start: number, time: number, thread: number): TraceEvent => ({
    type: 'range',
    name,
    start,
    time,
    thread,
  });
  const { source } = await traceFromEvents([
    range('blink', 1500, 1501, 1),
    range('forward', 1000, 4000, 1),
    range('loader', 500, 9000, 2),
    range('backward', 4000, 9000, 1),
    range('step', 0, 10_000, 1),
  ]);
  const rows = async (from: number, to: number) =>
    Object.fromEntries(
      (await source.ranges({ process: 0, from, to, pixels: 100 })).map(({ name, depth }) => [name, depth]),
    );
  expect((await source.overview()).processes[0]!.rangeRows).toBe(4);
  expect(await rows(0, 10_000)).toEqual({ step: 0, forward: 1, blink: 2, backward: 1, loader: 3 });
  expect(await rows(1490, 1510)).toEqual({ step: 0, forward: 1, blink: 2, loader: 3 });
});

it('answers null or nothing for ids that the trace lacks', async () => {
  const { source } = await traceFromEvents([POOL]);
  expect([await source.block(9), await source.operation(9), await source.stack(9)]).toEqual([null, null, []]);
  expect((await source.laneWindow({ lane: 9, from: 0, to: 1, pixels: 100 })).blocks).toEqual([]);
  expect((await source.levels({ process: 9, device: 0, from: 0, to: 1, pixels: 100 })).times).toEqual([]);
});
