import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { followLogs } from '../../service/record/follow-logs.ts';
import { openTrace, type OpenTrace } from '../../service/open-trace.ts';
import { describeViews } from '../../db/queries/user-sql.ts';
import { copySidecars, longLog, readLog, TRAINING } from '../bench/long-log.ts';
import { shareOfLog } from '../support/growing-log.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';

const recording = (name: string) => path.join(FIXTURES, 'recordings', name);

/** Writes a finished log again as the agent would: a share of it at a time, and open until the last. */
function replay(from: string, folder: string): (share: number) => void {
  const { file, bytes } = readLog(from);
  mkdirSync(folder, { recursive: true });
  copySidecars(from, folder);
  return (share) => {
    writeFileSync(path.join(folder, path.basename(file, '.gz')), shareOfLog(bytes, share));
  };
}

function newRun() {
  const folder = temporaryFolder();
  const [logs, database] = [path.join(folder, 'logs'), path.join(folder, 'run.memlane')];
  return { folder, logs, database, followed: followLogs(logs, database) };
}

async function contents({ source, driver }: Pick<OpenTrace, 'source' | 'driver'>): Promise<string> {
  const { lanes, devices, duration } = await source.overview();
  const window = { from: 0, to: duration, pixels: 8000 };
  const drawn = [];
  for (const lane of lanes.toSorted((a, b) => a.device - b.device || a.name.localeCompare(b.name))) {
    const { blocks, operations } = await source.laneWindow({ lane: lane.id, ...window });
    const far = await source.laneWindow({ lane: lane.id, ...window, pixels: 256 });
    drawn.push(far.clusters.map(({ from, to, offset, size }) => [from, to, offset, size]));
    drawn.push(lane.blocks, lane.heightBytes, blocks.map(({ id, offset }) => `${id} ${offset}`).sort(), operations);
  }
  const views = describeViews(driver).filter(({ name }) => name !== 'stack_frames');
  return JSON.stringify([
    views.map(({ name }) => driver.all(`SELECT * FROM ${name}`)),
    drawn,
    await Promise.all(devices.map((device) => source.levels({ ...device, ...window }))),
    await Promise.all([10, 40, 900].map(async (id) => (await source.block(id))?.accesses)),
  ]);
}

it('grows with the log, here and for another reader, and ends as a plain import does', async () => {
  const long = path.join(temporaryFolder(), 'long');
  longLog(TRAINING, 25_000, long);
  const { folder, logs, database, followed } = newRun();
  expect(await followed.poll()).toBe(false);
  const other = await openTrace([database]);
  const write = replay(long, logs);

  let allocations = 0;
  for (const share of [0.2, 0.5, 0.9]) {
    write(share);
    expect([await followed.poll(), await followed.poll(), followed.ended]).toEqual([true, false, false]);
    const overview = await followed.source.overview();
    expect(await other.source.overview()).toEqual(overview);
    const gpu = overview.devices[0]!;
    expect([overview.growing, gpu.allocations > allocations]).toEqual([true, true]);
    allocations = gpu.allocations;

    const { allocated } = await other.source.levels({ ...gpu, from: 0, to: overview.duration, pixels: 300 });
    expect(Math.max(...allocated)).toBe(gpu.peaks.allocated!.bytes);
    expect(overview.notChecked).toEqual([expect.stringContaining('not finished')]);
    const now = { ...gpu, time: overview.duration };
    const [live] = followed.driver.all(
      'SELECT sum(size) AS bytes FROM blocks WHERE device = 0 AND reusable_ns IS NULL',
    );
    expect((await other.source.usageByStack(now)).reduce((sum, { bytes }) => sum + bytes, 0)).toBe(live.bytes);
  }
  other.close();
  write(1);
  await Promise.all([followed.poll(), followed.finish()]);

  expect([followed.ended, (await followed.source.overview()).growing]).toEqual([true, false]);
  expect(await contents(followed)).toBe(await contents(await traceFromFiles(long)));
  followed.close();
  expect(readdirSync(folder)).toEqual(['logs', 'run.memlane']);
});

it('picks up a later process with its finding, and notes a log that never ended', async () => {
  const { logs, database, followed } = newRun();
  replay(recording('train.plain'), logs)(0.5);
  await followed.poll();
  replay(recording('torch_side_reader.bad'), path.join(logs, 'node2'))(1);
  await followed.poll();
  expect(await followed.source.findings()).toMatchObject([{ kind: 'unsafe-reuse', processes: [1] }]);

  // A reader that stays does not hold up the end.
  const { source } = await traceFromFiles(database);
  await followed.finish();
  followed.close();
  expect(await source.overview()).toMatchObject({ growing: false, notChecked: [expect.stringContaining('cut short')] });
});

it('forgets driver memory that a pool claims after a poll', async () => {
  const { logs, followed } = newRun();
  const write = replay(recording('torch_side_reader.bad'), logs);
  for (let share = 0.05; share < 1; share += 0.005) {
    write(share);
    await followed.poll();
  }
  write(1);
  await followed.finish();
  expect(await contents(followed)).toBe(await contents(await traceFromFiles(logs)));
  followed.close();
});

it('never replaces a file', () => {
  const file = path.join(temporaryFolder(), 'run.memlane');
  writeFileSync(file, 'mine');
  expect(() => followLogs(temporaryFolder(), file)).toThrow(file);
  expect(readFileSync(file, 'utf8')).toBe('mine');
});
