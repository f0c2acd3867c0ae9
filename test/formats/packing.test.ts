import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { constants, gunzipSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { listInputs } from '../../collector/read-trace.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';
import { fileOf, fixtureBytes, read } from './support.ts';

const SNAPSHOT = fixtureBytes('pytorch/plain.pickle');
const RUN = path.join(FIXTURES, 'recordings/two_ranks');
const [LOG, SYMBOLS] = [/\.mlog\.gz$/, /\.symbols\.gz$/].map((pattern) =>
  readdirSync(RUN).find((name) => pattern.test(name))!,
);

const xz = (input: Buffer) => execFileSync('xz', ['-1'], { input });
const zstd = (bytes: Buffer) => zstdCompressSync(bytes, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });
const halves = (pack: (bytes: Buffer) => Buffer) => [pack(SNAPSHOT.subarray(0, 9000)), pack(SNAPSHOT.subarray(9000))];
const eventsOf = async (bytes: Buffer) => (await read(fileOf(bytes))).events;

describe.each([
  ['gzip', '.gz', (bytes: Buffer) => gzipSync(bytes)],
  ['zstd', '.zst', zstd],
  ['xz', '.xz', xz],
])('%s', (name, suffix, pack) => {
  it('holds a log and its symbols', async () => {
    const folder = temporaryFolder();
    const [log] = [LOG!, SYMBOLS!].map((file) =>
      fileOf(pack(gunzipSync(readFileSync(path.join(RUN, file)))), file.replace(/\.gz$/, suffix), folder),
    );
    expect(await listInputs([folder])).toEqual({ files: [log], skipped: [] });
    const [packed, original] = [await read(log!), await read(path.join(RUN, LOG!))];
    expect([packed.events.length, packed.all('source')]).toEqual([original.events.length, original.all('source')]);
  });

  it('is read through every stream', async () => {
    expect(await eventsOf(Buffer.concat(halves(pack)))).toEqual(await eventsOf(SNAPSHOT));
  });

  it('is named when it is cut or damaged', async () => {
    const bytes = pack(SNAPSHOT);
    const flipped = Buffer.from(bytes);
    flipped[bytes.length - 2]! ^= 1;
    for (const bad of [bytes.subarray(0, 20), bytes.subarray(0, bytes.length >> 1), bytes.subarray(0, -1), flipped]) {
      await expect(read(fileOf(bad))).rejects.toThrow(`trace: the ${name} data is`);
    }
  });

  it('is skipped beside the file that it is a copy of', async () => {
    const plain = fileOf(SNAPSHOT, 'run.pickle');
    fileOf(pack(SNAPSHOT), `run.pickle${suffix}`, path.dirname(plain));
    expect(await listInputs([path.dirname(plain)])).toMatchObject({ files: [plain], skipped: [{ reason: /copy/ }] });
  });
});

it('reads every frame of a zstd file, as pzstd writes them', async () => {
  const skippable = Buffer.from('502a4d180400000001020304', 'hex');
  const frames = halves(zstd).flatMap((frame) => [skippable, frame]);
  expect(await eventsOf(Buffer.concat(frames))).toEqual(await eventsOf(SNAPSHOT));
});

it('refuses a bomb', async () => {
  await expect(eventsOf(zstd(Buffer.alloc(40 << 20, ' ')))).rejects.toThrow('more than 500 times its size');
});
