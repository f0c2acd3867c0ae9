// The fixtures are logs of format version 1, from an H200. They stay as they are: every release has to read them.
import { createHash } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { followLog } from '../../collector/agent-log/follow-log.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { withLength } from '../bench/log-records.ts';
import { only } from '../support/events.ts';
import { decode, newFolder, readLog, removeFolders } from './harness.ts';

const fixture = (name: string) => path.join(import.meta.dirname, 'fixtures', name);
const TOUR = fixture('driver-tour-v1.mlog.gz');
const BYTES = gunzipSync(readFileSync(TOUR));
const HEADER_BYTES = 48;
const SEEDED = { seed: 1 };

function saved(bytes: Buffer): string {
  const file = path.join(newFolder(), 'saved.mlog');
  writeFileSync(file, bytes);
  return file;
}

const edit = fc.tuple(fc.nat(BYTES.length - 1), fc.oneof(fc.nat(255), fc.nat(3)));
const damaged = fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) => {
  const bytes = Buffer.from(BYTES);
  for (const [at, value] of edits) bytes[at] = value;
  return bytes;
});
const allowInputError = (error: Error) => void expect(error.message).toMatch(/^\S+\.mlog: /);

afterAll(removeFolders);

it('reads a native program, with its symbols and source', async () => {
  const { info, events } = await readLog(TOUR);
  expect(info).toMatchObject({ format: 'agent', command: './driver_tour', rank: null, startsMidRun: false });
  expect(only(events, 'device')).toMatchObject([{ name: 'NVIDIA H200' }]);
  expect(only(events, 'oom')).toMatchObject([{ size: 2 ** 42 }]);
  expect(only(events, 'graph-exec').map(({ steps }) => steps.length)).toEqual([5, 5, 4]);
  expect(only(events, 'note')).toEqual([]);
  const site = only(events, 'frame').find((frame) => frame.function === 'deviceInts()')!;
  const excerpt = only(events, 'source').findLast(
    ({ file, firstLine }) => file === site.file && firstLine <= site.line!,
  )!;
  expect(excerpt.lines[site.line! - excerpt.firstLine]).toContain('cudaMalloc(&pointer, BYTES)');
});

it("reads PyTorch's blocks and operators", async () => {
  const { events } = await readLog(fixture('train-plain-v1.mlog.gz'));
  expect(only(events, 'alloc')).toHaveLength(1040);
  expect(only(events, 'work').map(({ operator }) => operator)).toContain('aten::linear');
});

const digest = (content: string | Buffer) => createHash('sha256').update(content).digest('hex').slice(0, 16);
const sortedJson = (value: unknown) =>
  JSON.stringify(value, (_, part) => {
    if (typeof part === 'bigint') return String(part);
    return part?.constructor === Object
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  });

// The second digest is of the events that the reader of the first release gave.
it.each([
  ['driver-tour-v1.mlog.gz', 'e0c026704ea0d7db', 'e671e8c9bd4f6149'],
  ['train-plain-v1.mlog.gz', '439a15f091bb5d4e', 'f4e557c94b050563'],
  ['training-v1/vm-11189-8b055b74.mlog.gz', '3a7d3271511594d2', '9a5abe2cea99ad6e'],
])('gives the events that it always has for %s', async (name, ofBytes, ofEvents) => {
  expect(digest(readFileSync(fixture(name)))).toBe(ofBytes);
  expect(digest(sortedJson((await readLog(fixture(name))).events))).toBe(ofEvents);
});

it.each([
  ['Work queued while recording was paused was not checked.', 'paused'],
  ["The work inside a graph's conditional nodes was not checked.", 'graph-contents'],
  ['A graph has host nodes, whose signals are unseen; its launches were taken as awaited.', 'outside-signal'],
  ['A programmatic event was taken to mean that its kernel had finished.', 'dependent-launch'],
  ['The memory that cuLaunchGrid touches was not checked.', 'unread-call'],
  ['Memory is shared with another process, whose accesses are not compared.', 'shared-with-process'],
  ["Reuse inside XLA's pinned pool was not checked.", undefined],
])('tells the blind spot of "%s"', async (text, blindSpot) => {
  const records = [
    [1, 3, 0, 0, 0],
    [6, 3, 1, 0, 0],
    [2, text.length + 1, text.length, ...Buffer.from(text)],
    [10, 2, 2, 1],
  ];
  const log = withLength(Buffer.concat([BYTES.subarray(0, HEADER_BYTES), Buffer.from(records.flat())]));
  expect(only(await decode(log), 'note')).toEqual([{ type: 'note', kind: 'not-checked', text, blindSpot }]);
});

it('gives the same events however the bytes arrive', async () => {
  const whole = await decode(BYTES);
  for (const pieceBytes of [1, 7, 47, 4096]) expect(await decode(BYTES, pieceBytes)).toEqual(whole);
});

it('opens a truncated log up to that point, and says that it is cut short', async () => {
  const whole = await decode(BYTES);
  const check = async (length: number, zeroed: boolean) => {
    // After a machine goes down, the header may have reached the disk without the records.
    const kept = BYTES.subarray(0, length);
    const events = await decode(zeroed ? Buffer.concat([BYTES.subarray(0, HEADER_BYTES), Buffer.alloc(length)]) : kept);
    expect(events.pop()).toMatchObject({ type: 'note', kind: 'cut-short' });
    expect(events).toEqual(whole.slice(0, events.length));
  };
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: HEADER_BYTES, max: BYTES.length - 1 }), fc.boolean(), check),
    SEEDED,
  );
});

it('follows a log that is being copied', async () => {
  const file = saved(BYTES.subarray(0, 10));
  const events: TraceEvent[] = [];
  const follower = followLog(file, () => (event) => events.push(event));
  for (const length of [10, 60, 3001, BYTES.length]) {
    expect(follower.ended).toBe(false);
    writeFileSync(file, BYTES.subarray(0, length));
    await follower.poll();
  }
  expect([follower.ended, events]).toEqual([true, await decode(BYTES)]);
});

it('refuses a newer version and a broken header', async () => {
  const newer = Buffer.from(BYTES);
  newer[12] = 3;
  await expect(decode(newer)).rejects.toThrow(/x\.mlog: this log has format version 3; upgrade Memlane/);
  await expect(decode(BYTES.subarray(0, 20))).rejects.toThrow('ends within its header');
});

it('refuses a huge declared length at once', async () => {
  const huge = Buffer.concat([BYTES.subarray(0, HEADER_BYTES), Buffer.from([1, 0xff, 0xff, 0xff, 0x7f])]);
  await expect(decode(huge)).rejects.toThrow('longer than 32 MiB (at byte 48)');
});

it("finds a renamed log's symbols, and names a damaged symbols file", async () => {
  const file = saved(BYTES);
  const firstName = /[\w-]+\.mlog/.exec(BYTES.toString('latin1'))![0];
  copyFileSync(fixture('driver-tour-v1.mlog.symbols.gz'), path.join(path.dirname(file), `${firstName}.symbols.gz`));
  expect((await readLog(file)).events).toEqual((await readLog(TOUR)).events);
  writeFileSync(`${file}.symbols`, '{"memlaneSymbols": 1, "frames": 3}');
  await expect(readLog(file)).rejects.toThrow(/saved\.mlog\.symbols: unusable symbols/);
});

it("tells a pool that is compiled into the program by its functions' names", async () => {
  const file = saved(BYTES);
  const symbols = gunzipSync(readFileSync(fixture('driver-tour-v1.mlog.symbols.gz'))).toString();
  writeFileSync(`${file}.symbols`, symbols.replaceAll('"lend(int)"', '"rmm::mr::pool_memory_resource<U>::expand()"'));
  expect(only((await readLog(file)).events, 'acquire').flatMap(({ opaqueOwner }) => opaqueOwner ?? [])).toEqual([
    'RMM',
  ]);
});

it('decodes a damaged log or refuses it', async () => {
  const survives = (bytes: Buffer) => decode(bytes).then(() => {}, allowInputError);
  await fc.assert(fc.asyncProperty(damaged, survives), { ...SEEDED, numRuns: 500 });
});

it('imports a damaged log or refuses it', async () => {
  const output = path.join(newFolder(), 'run.memlane');
  const survives = (bytes: Buffer) => importTraces([saved(bytes)], output).catch(allowInputError);
  await fc.assert(fc.asyncProperty(damaged, survives), { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 60) });
});
