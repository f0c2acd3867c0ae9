import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { BlockFilter, LaneWindow, Overview, TraceSource } from '../../db/queries/trace-source.ts';
import { randomRun, type TrueBlock } from '../support/random-run.ts';
import { traceFromEvents } from '../support/traces.ts';

const PIXELS = 600;
const run = randomRun({ seed: 1, steps: 160_000, work: 0.3 });
let source: TraceSource;
let overview: Overview;

beforeAll(async () => {
  ({ source } = await traceFromEvents(run.events));
  overview = await source.overview();
});

const laneOf = (stream: number) => overview.lanes.find(({ name }) => name === `stream ${stream}`)!;

/** Slots are disjoint, so a lane is its slots' largest tenants laid end to end. */
function trueOffsets(stream: number): Map<bigint, number> {
  const largest = new Map<bigint, number>();
  for (const block of run.blocks.filter((each) => each.stream === stream)) {
    largest.set(block.address, Math.max(largest.get(block.address) ?? 0, block.size));
  }
  let height = 0;
  const sorted = [...largest].sort(([a], [b]) => Number(a - b));
  return new Map(sorted.map(([address, size]) => [address, (height += size) - size]));
}

const offsets = trueOffsets(1);

const windows = fc
  .record({ zoom: fc.double({ min: 0, max: 12, noNaN: true }), centre: fc.double({ min: 0, max: 1, noNaN: true }) })
  .map(({ zoom, centre }) => {
    const length = Math.ceil(overview.duration / 2 ** zoom);
    const from = Math.floor(centre * (overview.duration - length));
    return { from, to: from + length };
  });

function check(property: (window: { from: number; to: number }) => Promise<void>, numRuns = 12) {
  const whole = { from: 0, to: overview.duration };
  return fc.assert(fc.asyncProperty(windows, property), { seed: 5, numRuns, examples: [[whole]], endOnFailure: true });
}

function isDrawn({ blocks, clusters }: LaneWindow, block: TrueBlock, time: number): boolean {
  const middle = offsets.get(block.address)! + block.size / 2;
  return (
    blocks.some(({ id }) => id === block.id) ||
    clusters.some((c) => c.from <= time && time <= c.to && c.offset <= middle && middle <= c.offset + c.size)
  );
}

describe('a lane’s window', () => {
  const filters: [string, BlockFilter | undefined, (block: TrueBlock) => boolean][] = [
    ['no filter', undefined, () => true],
    ['a size', { minSize: 1024, maxSize: 2048 }, ({ size }) => size >= 1024 && size <= 2048],
    ['a kind', { registrations: ['device'] }, () => true],
    ['stack text', { stackText: 'SITE3' }, ({ site }) => site === 3],
  ];

  it.each(filters)('covers exactly the blocks that pass %s, in a bounded answer', (_, filter, passes) =>
    check(async ({ from, to }) => {
      const window = await source.laneWindow({ lane: laneOf(1).id, from, to, pixels: PIXELS, filter });
      expect(window.blocks.length + window.clusters.length).toBeLessThanOrEqual(3 * PIXELS);
      for (const span of window.blocks) {
        const block = run.blocks[span.id - 1]!;
        const { size, allocTime, freeTime, reusableTime } = block;
        expect(passes(block)).toBe(true);
        expect(span).toMatchObject({ offset: offsets.get(block.address), size, allocTime, freeTime, reusableTime });
      }
      const end = (block: TrueBlock) => Math.min(block.reusableTime ?? Infinity, to);
      const inside = run.blocks.filter((b) => b.stream === 1 && passes(b) && b.allocTime < to && end(b) > from);
      const sample = inside.filter((_, index) => index % Math.ceil(inside.length / 200) === 0);
      expect(sample.filter((b) => !isDrawn(window, b, (Math.max(b.allocTime, from) + end(b)) / 2))).toEqual([]);
    }),
  );

  it.each(filters)('fills as much area as the blocks that pass %s', async (_, filter, passes) => {
    const { duration } = overview;
    const window = await source.laneWindow({ lane: laneOf(1).id, from: 0, to: duration, pixels: PIXELS, filter });
    const area = (blocks: { size: number; allocTime: number; reusableTime: number | null }[]) =>
      blocks.reduce((sum, block) => sum + block.size * ((block.reusableTime ?? duration) - block.allocTime), 0);
    const clustered = window.clusters.reduce((sum, c) => sum + c.size * (c.to - c.from) * c.density, 0);
    const truth = area(run.blocks.filter((block) => block.stream === 1 && passes(block)));
    expect((area(window.blocks) + clustered) / truth).toBeCloseTo(1, 2);
  });

  it('is empty under a filter that nothing passes', async () => {
    const request = { lane: laneOf(1).id, from: 0, to: overview.duration, pixels: PIXELS };
    for (const filter of [{ registrations: ['managed' as const] }, { streams: [laneOf(2).stream!] }]) {
      expect(await source.laneWindow({ ...request, filter })).toMatchObject({ blocks: [], clusters: [] });
    }
  });

  it('lists any block once zoomed in on it', async () => {
    for (const block of run.blocks.filter(({ id }) => id % 211 === 0)) {
      const window = { from: block.allocTime - 1000, to: block.allocTime + 1000, pixels: PIXELS };
      const { blocks } = await source.laneWindow({ lane: laneOf(block.stream).id, ...window });
      expect(blocks.map(({ id }) => id)).toContain(block.id);
    }
  });

  it('reaches a block among tens of thousands that are live at once, by zooming vertically', async () => {
    const crowd = randomRun({ seed: 2, steps: 40_000, slots: 200_000, leak: 1 });
    const trace = await traceFromEvents(crowd.events);
    const { duration } = await trace.source.overview();
    for (const { id } of crowd.blocks.filter((block) => block.reusableTime === null && block.id % 2003 === 0)) {
      const { lane, offset } = (await trace.source.block(id))!;
      const bytes = { from: offset - 1e6, to: offset + 1e6 };
      const { blocks } = await trace.source.laneWindow({ lane, from: duration - 10, to: duration, pixels: 300, bytes });
      expect(blocks.map((block) => block.id)).toContain(id);
    }
  });

  it('counts every operation once among its marks', async () => {
    const lane = laneOf(2);
    const { operations } = await source.laneWindow({ lane: lane.id, from: 0, to: overview.duration, pixels: PIXELS });
    const launched = run.events.filter((event) => event.type === 'work' && event.stream === 2).length;
    expect(operations.reduce((sum, { count }) => sum + count, 0)).toBe(launched);
    expect(operations.length).toBeLessThanOrEqual(PIXELS);
    expect(await source.operation(operations[5]!.id)).toMatchObject({ time: operations[5]!.time, stream: lane.stream });
  });
});

describe('the curves', () => {
  let level = 0;
  const changes = run.blocks
    .flatMap(({ allocTime, freeTime, size }) => [[allocTime, size], ...(freeTime === null ? [] : [[freeTime, -size]])])
    .sort((a, b) => a[0]! - b[0]!)
    .map(([time, change]) => ({ time: time!, allocated: (level += change!) }));

  it('keep every peak, and hold none for more than a few pixels', () =>
    check(async ({ from, to }) => {
      const { times, allocated } = await source.levels({ process: 0, device: 0, from, to, pixels: PIXELS });
      const slack = (4 * (to - from)) / PIXELS;
      const near = changes.filter(
        (change, i) => change.time <= to + slack && (changes[i + 1]?.time ?? to) >= from - slack,
      );
      expect(times.length).toBeLessThanOrEqual(PIXELS + 3);
      let point = 0;
      const hidden = near.filter(({ time, allocated: truth }) => {
        while (times[point + 1]! <= time) point++;
        return time >= from && time <= to && allocated[point]! < truth;
      });
      expect(hidden).toEqual([]);
      for (let time = from; time < to; time += (to - from) / 23) {
        const held = near.filter(
          (change, i) => change.time <= time + slack && (near[i + 1]?.time ?? to) >= time - slack,
        );
        const drawn = allocated[times.findLastIndex((start) => start <= time)] ?? 0;
        expect([0, ...held.map((change) => change.allocated)]).toContain(drawn);
      }
    }));
});

it('keeps the area and the extent of many brief tenants of one place', async () => {
  const crowd = randomRun({ seed: 3, steps: 9000, slots: 1, leak: 0 });
  const events = crowd.events.map((event) =>
    event.type === 'alloc' ? { ...event, size: 512, requestedSize: 512 } : event,
  );
  const trace = await traceFromEvents(events);
  const { lanes, duration } = await trace.source.overview();
  const { blocks, clusters } = await trace.source.laneWindow({
    lane: lanes[0]!.id,
    from: 0,
    to: duration,
    pixels: 300,
  });
  const busy = (spans: { allocTime: number; reusableTime: number | null }[]) =>
    spans.reduce((sum, span) => sum + (span.reusableTime ?? duration) - span.allocTime, 0);
  const clustered = clusters.reduce((sum, c) => sum + ((c.to - c.from) * c.density * c.size) / 512, 0);
  expect((busy(blocks) + clustered) / busy(crowd.blocks)).toBeCloseTo(1, 3);
  const listed = new Set(blocks.map(({ id }) => id));
  const covered = ({ id, allocTime }: TrueBlock) =>
    listed.has(id) || clusters.some((c) => c.from <= allocTime && allocTime <= c.to);
  expect(crowd.blocks.filter((block) => !covered(block))).toEqual([]);
});
