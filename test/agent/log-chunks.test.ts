// Format 2, as the agent writes it for the mock driver.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { followLog } from '../../collector/agent-log/follow-log.ts';
import { HEADER_BYTES } from '../../collector/agent-log/header.ts';
import { CHUNK_HEADER_BYTES, startOf } from '../../collector/agent-log/v2/chunk.ts';
import { TAGS } from '../../collector/agent-log/v2/records.generated.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { notesOf, only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { chunksOf, recordsOf, withChunks, withRecords } from './chunks.ts';
import { buildAgentAndMock, decode, logsIn, newFolder, PROGRAM, removeFolders, runUnderAgent } from './harness.ts';

const SEEDED = { seed: 1 };
const DECLARATIONS = [
  TAGS.process,
  TAGS.string,
  TAGS.frame,
  TAGS['native-frame'],
  TAGS.stack,
  TAGS.device,
  TAGS.stream,
  TAGS.pool,
];

function logOf(scenario: string, env = {}): Buffer {
  return readFileSync(logsIn(runUnderAgent([PROGRAM, scenario], { env }).folder)[0]!);
}

function saved(bytes: Buffer, file = path.join(newFolder(), 'saved.mlog')): string {
  writeFileSync(file, bytes);
  return file;
}

function flipped(bytes: Buffer, bit: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[bit >> 3]! ^= 1 << (bit & 7);
  return copy;
}

/** Edits the records of a log of one chunk. */
function edited(log: Buffer, edit: (records: Buffer[]) => Buffer[]): Buffer {
  const [chunk] = chunksOf(log);
  return withChunks(log, [withRecords(chunk!, edit(recordsOf(chunk!)))]);
}

/** The log as it stood when the agent had written so many bytes. */
function whileWriting(log: Buffer, length: number): Buffer {
  const early = Buffer.from(log).fill(0, length).fill(0, 24, 32);
  early.writeBigUInt64LE(BigInt(length), 16);
  const last = chunksOf(early).at(-1)!;
  last.fill('O', 3, 4).fill(0, 4, 12);
  return early;
}

/** Far quicker than a deep comparison of long lists. */
const text = (events: TraceEvent[]) =>
  JSON.stringify(events, (_, part) => (typeof part === 'bigint' ? `${part}` : part));
const areSame = (a: TraceEvent[], b: TraceEvent[]) => text(a) === text(b);

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'a log of chunks', () => {
  let small: Buffer, long: Buffer, whole: TraceEvent[];
  beforeAll(async () => {
    buildAgentAndMock();
    [small, long] = [logOf('capture'), logOf('steps', { STEPS: '25000' })];
    whole = await decode(long);
  }, 600_000);

  it('numbers its launches and keeps time across chunks', () => {
    expect(chunksOf(long).length).toBeGreaterThan(2);
    expect(only(whole, 'work').every(({ launch }, index) => launch === index + 1)).toBe(true);
    const times = only(whole, 'work', 'alloc', 'free').map(({ time }) => time);
    expect([times.length, times.every((time, index) => time >= (times[index - 1] ?? 0))]).toEqual([75_000, true]);
    const sequences = chunksOf(long).map((chunk) => Number(chunk.readBigUInt64LE(32)));
    expect(sequences).toEqual([...sequences.keys()]);
  });

  it('gives the same events however the bytes arrive', async () => {
    for (const pieceBytes of [1, 7, 47]) expect(await decode(small, pieceBytes)).toEqual(await decode(small));
    expect(areSame(await decode(long, 4099), whole)).toBe(true);
  });

  it('is refused for any one flipped bit', async () => {
    const log = logOf('oneAllocation');
    // The first 16 bytes say what the file is, and so give other messages.
    const causeAt = (bit: number) => (bit < 16 * 8 ? /^\/none\/x\.mlog: / : /damaged agent log/);
    for (let bit = 0; bit < log.length * 8; bit++) {
      await expect(decode(flipped(log, bit)), `bit ${bit}`).rejects.toThrow(causeAt(bit));
    }
  });

  it('is refused for a flipped bit in any sealed chunk, even if the process was killed', async () => {
    const log = logOf('killedLate');
    const events = await decode(log);
    expect([only(events, 'work').length, notesOf(events)]).toEqual([100_000, [expect.stringContaining('killed')]]);
    const last = chunksOf(log).at(-1)!;
    const start = (last.byteOffset - log.byteOffset) * 8;
    // In its mark, in its length to make it shorter or longer than the file, in its checksum, and in its records.
    for (const bit of [24, 32, 32 + 18, 32 + 22, 64, 4000, last.length * 8 - 1]) {
      await expect(decode(flipped(log, start + bit)), `bit ${bit}`).rejects.toThrow(/damaged agent log/);
    }
  });

  it('is refused if a chunk is missing', async () => {
    await expect(decode(withChunks(long, chunksOf(long).toSpliced(1, 1)))).rejects.toThrow('a chunk is missing');
  });

  it('opens up to where it was cut, or to where its pages never reached the disk', async () => {
    const all = await decode(small);
    for (let length = HEADER_BYTES; length < small.length; length++) {
      const events = await decode(small.subarray(0, length));
      expect(events.pop()).toMatchObject({ type: 'note', kind: 'cut-short' });
      expect(events).toEqual(all.slice(0, events.length));
    }
    for (const length of [HEADER_BYTES, HEADER_BYTES + chunksOf(long)[0]!.length, 150 * 4096]) {
      const events = await decode(Buffer.from(long).fill(0, length));
      expect(events.pop()).toMatchObject({ type: 'note', kind: 'cut-short' });
      expect(areSame(events, whole.slice(0, events.length))).toBe(true);
      expect(events.length).toBeGreaterThanOrEqual(Math.floor(length / 30) - 1);
    }
  });

  it('can be followed while its chunks are sealed, and waits for a page that is late', async () => {
    const events: TraceEvent[] = [];
    const file = saved(Buffer.alloc(0));
    const follower = followLog(file, () => (event) => events.push(event));
    const ends = chunksOf(long).flatMap((chunk) =>
      recordsOf(chunk).map((record) => record.byteOffset - long.byteOffset + record.length),
    );
    for (const share of [0.1, 0.2, 0.5, 0.95]) {
      const before = events.length;
      const early = whileWriting(long, ends[Math.floor(ends.length * share)]!);
      if (share === 0.5) {
        saved(flipped(early, 8 * 400_000), file);
        await follower.poll();
        expect(events).toHaveLength(before);
      }
      saved(early, file);
      await follower.poll();
      expect([events.length > before, follower.ended]).toEqual([true, false]);
    }
    saved(long, file);
    await follower.poll();
    expect([follower.ended, areSame(events, whole)]).toEqual([true, true]);
  });

  it('opens from a later chunk that states its declarations again', async () => {
    const [first, second, ...rest] = chunksOf(long);
    const declarations = recordsOf(first!).filter((record) => DECLARATIONS.includes(record[0]!));
    const restated = withRecords(second!, [...declarations, ...declarations.slice(0, 3), ...recordsOf(second!)]);
    const work = only(await decode(withChunks(long, [restated, ...rest])), 'work');
    expect(work[0]!.launch).toBeGreaterThan(1000);
    const origin = startOf(second!).time;
    const moved = work.map((each) => ({ ...each, time: each.time + origin }));
    expect(areSame(moved, only(whole, 'work').slice(work[0]!.launch! - 1))).toBe(true);
  });

  it("ignores a newer agent's fields", async () => {
    const longer = (record: Buffer) =>
      record[1]! < 0x7d ? Buffer.from([record[0]!, record[1]! + 3, ...record.subarray(2), 0, 0xff, 9]) : record;
    expect(await decode(edited(small, (records) => records.map(longer)))).toEqual(await decode(small));
  });

  it("skips a newer agent's records, keeps their time, and says so once", async () => {
    const unknown = Buffer.from([200, 3, 50, 0xff, 0xff]);
    const events = await decode(edited(small, (records) => records.toSpliced(1, 0, unknown, unknown)));
    expect(notesOf(events)).toEqual([expect.stringMatching(/^not-checked: .*newer agent/)]);
    const later = (await decode(small)).map((event) =>
      'time' in event ? { ...event, time: event.time + 100 } : event,
    );
    expect(events.filter(({ type }) => type !== 'note')).toEqual(later);
  });

  it("takes a newer agent's evidence and remark for the weakest", async () => {
    const log = edited(small, (records) =>
      records.map((record) => {
        if (record[0] !== TAGS.work) return record;
        // Its one access ends it: flags, and the slot of a known address.
        const flags = [0b1111_0000, 0b1_1110];
        return Buffer.from([TAGS.work, record[1]! + 1, ...record.subarray(2, -3), ...flags, ...record.subarray(-2)]);
      }),
    );
    expect(only(await decode(log), 'work')[0]!.accesses).toMatchObject([
      { evidence: 'struct-word', remark: 'unexplained' },
    ]);
  });

  it('holds a record that is larger than a chunk', async () => {
    const events = await decode(logOf('hugeGraph'));
    expect(only(events, 'graph-exec')[0]!.steps.at(-1)).toEqual({ node: null, after: [119_998] });
    expect([only(events, 'work').length, notesOf(events)]).toEqual([1, []]);
  });

  it('imports or refuses wrong records whose checksum is right', async () => {
    const [chunk] = chunksOf(small);
    const edit = fc.tuple(fc.integer({ min: 12, max: chunk!.length - 1 }), fc.oneof(fc.nat(255), fc.nat(3)));
    const wrong = fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) => {
      const copy = Buffer.from(chunk!);
      for (const [at, value] of edits) copy[at] = value;
      return withChunks(small, [withRecords(copy, [copy.subarray(CHUNK_HEADER_BYTES)])]);
    });
    const allowInputError = (error: Error) => void expect(error.message).toMatch(/^\S+\.mlog: /);
    const output = path.join(newFolder(), 'run.memlane');
    const decodes = (bytes: Buffer) => decode(bytes).then(() => {}, allowInputError);
    const imports = (bytes: Buffer) => importTraces([saved(bytes)], output).then(() => {}, allowInputError);
    await fc.assert(fc.asyncProperty(wrong, decodes), { ...SEEDED, numRuns: 500 });
    await fc.assert(fc.asyncProperty(wrong, imports), { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 40) });
  });
});
