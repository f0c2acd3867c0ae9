// What the timeline asks beyond its lanes and curves.
import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { formatBytes, sizesShownAs } from '../../analysis/units.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { TimeAxis } from '../../db/queries/time-axis.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { randomRun } from '../support/random-run.ts';
import { traceFromEvents, traceFromFiles } from '../support/traces.ts';

const GPU = { process: 0, device: 0 };
const seeded = { seed: 1, numRuns: 60 };
const total = (bands: { bytes: number[] }[], at: number) => bands.reduce((sum, { bytes }) => sum + bytes.at(at)!, 0);

describe('a snapshot that leaks', () => {
  let trace: OpenTrace;
  beforeAll(async () => void (trace = await traceFromFiles('traces/pytorch/leak.pickle')));

  it('folds only time without events, which leaves each step a tenth of the axis', async () => {
    const [folds, { duration }] = [await trace.source.folds(), await trace.source.overview()];
    const times = trace.driver.all<{ time: number }>(
      'SELECT alloc_time AS time FROM _block UNION SELECT free_time FROM _block',
    );
    expect(times.filter(({ time }) => folds.some(({ from, to }) => from < time && time < to))).toEqual([]);
    const axis = new TimeAxis(folds);
    const steps = await createInsights(trace.driver).steps(0);
    expect(steps.map((step) => axis.lengthOf(step) > axis.positionOf(duration) / 10)).toEqual([true, true, true, true]);
    await fc.assert(
      fc.property(
        fc.integer({ min: 0, max: duration }),
        (time) => Math.abs(axis.timeAt(axis.positionOf(time)) - time) < 0.5,
      ),
      seeded,
    );
  });

  it('stacks the bytes that explain gives each line and role at the peak', async () => {
    const insights = createInsights(trace.driver);
    const { time, bytes } = (await trace.source.overview()).devices[0].peaks.allocated!;
    const at = (by: 'site' | 'role') => insights.stackedUsage({ ...GPU, from: time, to: time, pixels: 1, by });
    const { owners } = (await insights.explain()).devices[0].peak!;
    const held = (await at('site')).bands.map(({ name, bytes }) => [name, bytes.at(-1)]);
    expect(held).toEqual(expect.arrayContaining(owners.slice(0, 5).map(({ name, bytes }) => [name, bytes])));
    expect(total((await at('role')).bands, -1)).toBe(bytes);
  });

  it.each([
    ['step train.py:57', 'train.py:57'],
    ['  train.py:57   in step ', 'train.py:57'],
    ['64 MiB · step train.py:57', 'train.py:57'],
    ['64 MiB (67,108,864 B)', '64mib'],
  ])('finds for "%s" what it does for "%s"', async (typed, plain) => {
    const count = async (stackText: string) => (await trace.source.search({ filter: { stackText } })).counts.block;
    expect(await count(plain)).toBeGreaterThan(0);
    expect(await count(typed)).toBe(await count(plain));
  });

  it('does not take a line for one whose number begins with it', async () => {
    expect((await trace.source.search({ filter: { stackText: 'train.py:5' } })).counts.block).toBe(0);
  });
});

describe('a long run', () => {
  let trace: OpenTrace;
  let duration: number;
  beforeAll(async () => {
    trace = await traceFromEvents(randomRun({ seed: 2, steps: 12_000, work: 0.3 }).events);
    ({ duration } = await trace.source.overview());
  });
  const windows = () =>
    fc.tuple(fc.nat(duration), fc.nat(duration)).map((ends) => ({ from: Math.min(...ends), to: Math.max(...ends) }));

  it('pairs the highest level of any window with a time at which it held', async () => {
    const exact = await trace.source.levels({ ...GPU, from: 0, to: duration, pixels: duration });
    await fc.assert(
      fc.asyncProperty(windows(), async (window) => {
        const { time, allocated } = await trace.source.highestLevels({ ...GPU, ...window });
        const [first, last, at] = [window.from, window.to, time].map((end) =>
          exact.times.findLastIndex((one) => one <= end),
        );
        expect(allocated).toBe(Math.max(0, ...exact.allocated.slice(Math.max(first, 0), last + 1)));
        expect([exact.allocated[at] ?? 0, time >= window.from && time <= window.to]).toEqual([allocated, true]);
      }),
      seeded,
    );
  });

  it('stacks its roles as high as its curve, in a bounded answer', async () => {
    const insights = createInsights(trace.driver);
    for (const window of await fc.sample(windows(), { seed: 1, numRuns: 10 })) {
      const request = { ...GPU, ...window, pixels: 20 };
      const { times, bands } = await insights.stackedUsage({ ...request, by: 'role' });
      expect(times.length).toBeLessThan(45);
      expect(Math.max(...times.map((_, at) => total(bands, at)))).toBe(
        Math.max(...(await trace.source.levels(request)).allocated),
      );
    }
  });
});

it('leaves a tick wherever brief ranges are, however many', async () => {
  const range = (start: number): TraceEvent => ({ type: 'range', name: 'blink', start, time: start + 5, thread: 1 });
  const crowd = Array.from({ length: 5000 }, (_, index) => range(index * 10));
  const { source } = await traceFromEvents([...crowd, range(600_000), range(999_000)]);
  const starts = (await source.ranges({ process: 0, from: 0, to: 1e6, pixels: 100 })).map(({ from }) => from);
  expect(starts).toEqual([0, 20_000, 40_000, 600_000, 999_000]);
});

it('takes a printed size for exactly the sizes that are printed so', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 2 ** 40 }), (bytes) => {
      const shown = formatBytes(bytes);
      const { least, most } = sizesShownAs(shown);
      expect([least <= bytes, bytes <= most]).toEqual([true, true]);
      expect([least - 1, most + 1].map(formatBytes)).not.toContain(shown);
    }),
    { ...seeded, examples: [[2 ** 20 - 1], [2 ** 20], [1000 * 1024], [1023]] },
  );
  expect(sizesShownAs('1,048,577')).toEqual({ least: 2 ** 20 + 1, most: 2 ** 20 + 1 });
});

it('keeps every operator of a profiler trace, and runs its kernels after their calls', async () => {
  const { source, driver } = await traceFromFiles('traces/kineto/prefetch.pt.trace.json.gz');
  const { activityTracks, duration } = await source.overview();
  const counts = driver.all(
    'SELECT device, count(*) AS count FROM _activity a JOIN _activity_track t ON t.id = a.track GROUP BY device',
  );
  // The file's cpu_op events, and its kernels, memsets and copies.
  expect(counts).toEqual([
    { device: -1, count: 4991 },
    { device: 0, count: 624 + 76 + 48 },
  ]);
  const track = activityTracks.find(({ queue }) => queue === 7)!.id;
  const ran = await source.activities({ track, from: 0, to: duration, pixels: 1000 });
  expect(ran.length).toBeGreaterThan(600);
  expect(ran.filter(({ from, queuedAt }) => queuedAt === null || queuedAt > from)).toEqual([]);
});

it('shows when the streams of an XPlane ran their work', async () => {
  const { source } = await traceFromFiles('traces/xla/train_jax.xplane.pb');
  expect((await source.overview()).activityTracks.map(({ device, queue }) => [device, queue])).toEqual([
    [0, 14],
    [0, 15],
  ]);
});

it('names the program’s streams, and not a library’s after another context around its call', async () => {
  const { source } = await traceFromFiles('recordings/train.prefetch');
  expect(Object.values(await source.streamVariables())).toEqual(['side']);
});

describe('a block that waited', () => {
  async function waited(file: string) {
    const { source, driver } = await traceFromFiles(file);
    const [{ id }] = driver.all<{ id: number }>(
      'SELECT b.id FROM _block b JOIN _block_class c ON c.id = b.class WHERE deferred AND size > 1e6 AND reusable_time NOTNULL',
    );
    return (await source.block(id))!;
  }

  it('leads to the query that found its stream done', async () => {
    const { releasedBy, heldFor, freeTime, reusableTime } = await waited('recordings/torch_side_reader.good');
    expect(releasedBy).toMatchObject({ name: 'cuEventQuery', waitsFor: { stream: heldFor!.stream } });
    expect(releasedBy!.time).toSatisfy((time: number) => freeTime! < time && time <= reusableTime!);
  });

  it('leads, in a snapshot, to the allocation for which the pool looked', async () => {
    const { releasedDuring, reusableTime } = await waited('traces/pytorch/side_reader_good.pickle');
    expect(releasedDuring!.allocTime).toBeGreaterThan(reusableTime!);
  });
});
