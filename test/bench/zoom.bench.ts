// The cost of opening, panning and zooming a trace of 10 million events, against one of 10 thousand.
// Usage: node test/bench/zoom.bench.ts [SMALL LARGE]
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { median, quantile, randomLcg } from 'd3';
import { importTraces } from '../../service/import/import-traces.ts';
import { openTrace } from '../../service/open-trace.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { TimeAxis } from '../../db/queries/time-axis.ts';
import type { BlockDetail, BlockFilter, Overview, TimeWindow, TraceSource } from '../../db/queries/trace-source.ts';
import { longSnapshot } from './long-snapshot.ts';

const PIXELS = 2048;
const ROUNDS = 7;
const NARROWEST_NS = 1e6;

type Samples = Map<string, number[]>;

/** Includes copying the answer, as the app does between its processes. */
async function time(samples: Samples, name: string, work: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  deserialize(serialize(await work()));
  samples.set(name, [...(samples.get(name) ?? []), performance.now() - start]);
}

function frame(source: TraceSource, overview: Overview, window: TimeWindow, filter?: BlockFilter) {
  const request = { ...window, pixels: PIXELS, folded: true };
  return Promise.all([
    ...overview.devices.map(({ process, device }) => source.levels({ process, device, ...request })),
    ...overview.lanes.map(({ id }) => source.laneWindow({ lane: id, filter, ...request })),
    ...overview.processes.map(({ id }) => source.ranges({ process: id, ...request })),
  ]);
}

/** Zooms from the whole trace in to a millisecond around `target`, panning at each level. */
function* tour(axis: TimeAxis, end: number, moment: number): Generator<TimeWindow> {
  const [duration, target] = [axis.positionOf(end), axis.positionOf(moment)];
  for (let length = duration; length > NARROWEST_NS; length /= 1.5) {
    for (const pan of [0.9, 0.5, 0.1]) {
      const from = Math.round(Math.max(Math.min(target - pan * length, duration - length), 0));
      yield axis.timesAt({ from, to: Math.round(from + length) });
    }
  }
}

async function round(database: string, samples: Samples, seed: number): Promise<void> {
  const random = randomLcg(seed);
  let trace!: Awaited<ReturnType<typeof openTrace>>;
  let overview!: Overview;
  await time(samples, 'Open, overview and first windows', async () => {
    trace = await openTrace([database]);
    overview = await trace.source.overview();
    return [
      overview,
      await trace.source.findings(),
      await trace.source.folds(),
      await frame(trace.source, overview, { from: 0, to: overview.duration }),
    ];
  });
  const { source } = trace;
  const { duration, devices, lanes } = overview;
  const axis = new TimeAxis(await source.folds());
  const blocks = lanes.reduce((sum, lane) => sum + lane.blocks, 0);
  // Ids have gaps.
  const anyBlock = async (): Promise<BlockDetail> =>
    (await source.block(1 + Math.floor(random() * blocks))) ?? anyBlock();
  const busyMoment = async () => (await anyBlock()).allocTime;
  for (const window of tour(axis, duration, await busyMoment()))
    await time(samples, 'Pan or zoom', () => frame(source, overview, window));

  const filter = { minSize: 1 << 20 };
  await time(samples, 'First window under a new filter', () =>
    frame(source, overview, { from: 0, to: duration }, filter),
  );
  for (const window of tour(axis, duration, await busyMoment())) {
    await time(samples, 'Pan or zoom under a filter', () => frame(source, overview, window, filter));
  }

  const gpu = { process: devices[0]!.process, device: devices[0]!.device };
  const insights = createInsights(trace.driver);
  const stack = (window: TimeWindow) =>
    insights.stackedUsage({ ...gpu, ...window, pixels: PIXELS, folded: true, by: 'site' });
  await time(samples, 'First stacked curve', () => stack({ from: 0, to: duration }));
  for (const window of tour(axis, duration, await busyMoment())) {
    await time(samples, 'Pan or zoom of the stacked curve', () => stack(window));
    const pixel = { from: window.from, to: axis.timeAt(axis.positionOf(window.from) + axis.lengthOf(window) / PIXELS) };
    await time(samples, 'The levels under the pointer', () => source.highestLevels({ ...gpu, ...pixel }));
  }
  const searched = { filter: { stackText: '.py' }, beyond: { time: await busyMoment(), direction: 1 } } as const;
  await time(samples, 'A new search that finds most blocks', () => source.search(searched));
  await time(samples, 'Its next match', () => source.search(searched));

  for (let i = 0; i < 20; i++) {
    const instant = { ...gpu, time: await busyMoment() };
    const page = { ...instant, sortBy: 'size', descending: true, offset: 0, limit: 100 } as const;
    await time(samples, 'Flame graph, map and table at an instant', () =>
      Promise.all([source.usageByStack(instant), source.addressMap(instant), source.liveBlocks(page)]),
    );
    await time(samples, 'A block with its neighbours', () => anyBlock());
  }
  trace.close();
}

const scratch = scratchFolder();
const given = process.argv.slice(2);
const inputs = given.length === 2 ? given : [10_000, 10_000_000].map((events) => longSnapshot(events));
const traces = inputs.map((input, index) => ({
  input,
  database: input.endsWith('.memlane') ? input : path.join(scratch.path, `${index}.memlane`),
  samples: new Map() as Samples,
}));
for (const { input, database } of traces) if (input !== database) await importTraces([input], database);
for (const { database } of traces) await round(database, new Map(), 0);
for (let seed = 1; seed <= ROUNDS; seed++)
  for (const { database, samples } of traces) await round(database, samples, seed);

console.log('| Query | Statistic | 10 thousand events | 10 million events | Ratio |\n|---|---|---|---|---|');
for (const [name, { length }] of traces[0]!.samples) {
  const once = length === ROUNDS;
  const [small, large] = traces.map(({ samples }) =>
    once ? median(samples.get(name)!) : quantile(samples.get(name)!, 0.95),
  );
  const figures = `${small!.toFixed(1)} ms | ${large!.toFixed(1)} ms | ${(large! / small!).toFixed(2)}`;
  console.log(`| ${name} | ${once ? 'median' : '95th percentile'} | ${figures} |`);
}
