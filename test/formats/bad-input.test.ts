import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { listTraceFiles, readTraceFile } from '../../collector/read-trace.ts';
import { temporaryFolder } from '../support/traces.ts';
import { BFC_LINES, bfcLog, MXNET_JSON, NSIGHT_SQL, pprof, RMM_LOG, ROCPROF_TRACE, sqliteFile } from './samples.ts';
import { fileOf, fixture, fixtureBytes, pickle, read } from './support.ts';

const bytes = (text: string) => Buffer.from(text, 'latin1');
const plain = fixtureBytes('pytorch/plain.pickle');
const many = (item: unknown) => Array<unknown>(3000).fill(item);

describe('bad input', () => {
  it.each([
    ['GLOBAL', (command: string) => `\x80\x02cos\nsystem\n\x8c${String.fromCharCode(command.length)}${command}\x85R.`],
    [
      'STACK_GLOBAL',
      (command: string) =>
        `\x80\x04\x8c\x02os\x8c\x06system\x93\x8c${String.fromCharCode(command.length)}${command}\x85R.`,
    ],
  ])('refuses a pickle with %s, unexecuted', async (_, write) => {
    const marker = path.join(temporaryFolder(), 'ran');
    await expect(read(fileOf(bytes(write(`touch ${marker}`))))).rejects.toThrow(/global os\.system.*at byte/);
    expect(existsSync(marker)).toBe(false);
  });

  it.each<[string, () => string | Uint8Array, string | RegExp]>([
    ['an empty file', () => '', 'the file is empty (at byte 0)'],
    ['an empty gzip', () => gzipSync(''), 'the file is empty'],
    ['a foreign file', () => '{"name": "a package"}', /not a trace that Memlane reads.*\(at byte 0\)$/],
    ['a torch.save archive', () => zipSync({ 'model/data.pkl': plain }), 'torch.save archive'],
    ['another pickle', () => pickle({ weights: [1, 2] }), 'not a PyTorch memory snapshot'],
    ['a later protocol', () => bytes('\x80\x06}.'), 'protocol 6'],
    ['a cut pickle', () => plain.subarray(0, 100_001), 'the pickle is cut short (at byte 100001)'],
    ['a pickle without its last byte', () => plain.subarray(0, -1), `cut short (at byte ${plain.length - 1})`],
    ['a cut gzip', () => gzipSync(plain).subarray(0, 9000), 'the gzip data is cut short (at byte 9000)'],
    ['a gzip with a wrong sum', () => Buffer.concat([gzipSync(plain).subarray(0, -8), bytes('12345678')]), 'damaged'],
    ['a cut XPlane', () => fixtureBytes('xla/train_jax.xplane.pb').subarray(0, 500_000), /cut short.*at byte/],
    ['a cut SQLite file', () => readFileSync(sqliteFile(NSIGHT_SQL)).subarray(0, 3000), 'cut short (at byte 3000)'],
    [
      'an entry without a size',
      () => pickle({ segments: [], device_traces: [[{ action: 'alloc', addr: 1 }]] }),
      'entry 0',
    ],
    ['nested marks', () => bytes(`\x80\x04${']('.repeat(1e6)}`), 'more than 100 levels deep (at byte 203)'],
    ['nested lists', () => bytes(`\x80\x04${']'.repeat(1e5)}${'a'.repeat(1e5 - 1)}.`), 'more than 100 levels'],
    ['nested tuples', () => bytes(`\x80\x04)${'\x85'.repeat(1e5)}.`), 'more than 100 levels'],
    ['nested JSON', () => `{"traceEvents": [${'['.repeat(1e6)}`, 'more than 100 levels'],
    ['nested XML', () => `<ComputeSanitizerOutput>${'<a>'.repeat(1e5)}`, 'more than 100 levels'],
    ['an XML entity', () => '<ComputeSanitizerOutput>&bomb;</ComputeSanitizerOutput>', 'the XML is damaged'],
    ['a huge string', () => bytes('\x80\x04\x8d\0\0\0\0\0\0\0\x40'), 'declares 4 EiB; the limit is 16 MiB (at byte 2)'],
    ['a huge frame', () => bytes('\x80\x04\x95\0\0\0\0\0\0\0\x40}.'), 'over 4 GiB'],
    ['a huge memo index', () => bytes('\x80\x02}r\xff\xff\xff\x7f.'), 'memo index'],
    ['a huge protobuf field', () => bytes('\n\xff\xff\xff\xff\x7f\x12\x09/host:CPU'), /protobuf is damaged.*at byte/],
    [
      'a protobuf field longer than its message',
      () => bytes('\n\x0d\x12\x09/host:CPU\x1a\x7f\x22\x04host'),
      'damaged: a field runs past the end of its message (at byte 15)',
    ],
    ['a huge count of buffers', () => pprof(2 ** 40), 'more than 2000000 buffers'],
    ['an endless JSON string', () => `{"traceEvents": [{"name": "${'x'.repeat(18 << 20)}`, 'over 16 MiB'],
    [
      'shared histories',
      () => pickle({ segments: [], device_traces: many(many({ action: 'x', size: 1 })) }),
      'shared lists',
    ],
    [
      'shared segments',
      () => pickle({ segments: many({ address: 0, total_size: 0, blocks: many({ size: 0 }) }) }),
      'shared lists',
    ],
    ['a row of commas', () => RMM_LOG + ','.repeat(17 << 20), 'longer than 16 MiB'],
    ['a wide row', () => `${RMM_LOG}${','.repeat(2000)}\n`, 'more than 1024 columns'],
    ['device 4096 in a BFC log', () => bfcLog(BFC_LINES).replaceAll('GPU_1', 'GPU_4096'), 'beyond the limit of 4095'],
    ['device 4096 in a table', () => ROCPROF_TRACE.replace('Agent 2', 'Agent 4096'), 'beyond the limit of 4095'],
    ['device 4096 in a counter', () => MXNET_JSON.replaceAll('gpu/1', 'gpu/4096'), 'beyond the limit of 4095'],
    ['a gzip bomb', () => Buffer.concat(many(gzipSync(Buffer.alloc(1 << 20, ' ')))), 'more than 500 times its size'],
  ])('refuses %s in one line', async (_, content, message) => {
    const file = fileOf(content());
    const reading = read(file);
    await expect(reading).rejects.toThrow(message);
    await expect(reading).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(/^\S+trace: .*$/),
    });
  });

  it("refuses device 4096 in a file's name", async () => {
    await expect(read(fileOf(RMM_LOG, 'rmm.dev4096.csv'))).rejects.toThrow('device 4096 is beyond the limit');
  });

  it('names a missing file', async () => {
    await expect(listTraceFiles(['no-such-file'])).rejects.toThrow('no-such-file: no such file or directory');
  });
});

describe('reading', () => {
  it('goes by content, gzipped or not', async () => {
    const kineto = gunzipSync(fixtureBytes('kineto/prefetch.pt.trace.json.gz'));
    expect((await read(fileOf(gzipSync(plain), 'trace.json'))).process.format).toBe('pytorch-snapshot');
    expect((await read(fileOf(kineto, 'snapshot.pickle.gz'))).process.format).toBe('kineto');
  });

  it.each(['pytorch/llama.pickle', 'kineto/prefetch.pt.trace.json.gz', 'xla/train_jax.xplane.pb'])(
    'reports rising progress through %s, and stops when cancelled',
    async (name) => {
      const seen: number[] = [];
      await readTraceFile(fixture(name), () => () => {}, { onProgress: (done) => seen.push(done) });
      expect(seen).toEqual(seen.toSorted((a, b) => a - b));
      expect(seen.at(-1)).toBe(statSync(fixture(name)).size);

      const cancel = new AbortController();
      const reading = readTraceFile(fixture(name), () => () => cancel.abort(), { signal: cancel.signal });
      await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
    },
  );
});

describe('folders', () => {
  const folderOf = (files: Record<string, string | Uint8Array>) => {
    const folder = temporaryFolder();
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fileOf(content, name, folder);
    }
    return folder;
  };
  const listed = async (folder: string) => (await listTraceFiles([folder])).map((file) => path.relative(folder, file));

  it('finds nested traces in natural order, and passes over the rest', async () => {
    const folder = folderOf({
      'rank10.pickle': plain,
      'rank2.pickle': plain,
      'plugins/profile/today/host.xplane.pb': fixtureBytes('xla/train_jax.xplane.pb'),
      'plugins/profile/today/host.trace.json.gz': gzipSync('{"displayTimeUnit": "ns", "traceEvents": []}'),
      'output.txt': bfcLog(BFC_LINES),
      'losses.pkl': pickle(many(0.5)),
      'notes.md': 'nothing',
      '.done': '',
    });
    symlinkSync(folder, path.join(folder, 'loop'), 'dir');
    expect(await listed(folder)).toEqual(
      ['output.txt', 'plugins/profile/today/host.xplane.pb', 'rank2.pickle', 'rank10.pickle'].map(path.normalize),
    );
  });

  it('never passes over a damaged trace', async () => {
    const damaged = {
      'a.pickle': '',
      'b.xplane.pb': 'zeroed',
      c: plain.subarray(0, 9),
      d: gzipSync(plain).subarray(0, 30),
    };
    expect(await listed(folderOf({ ...damaged, good: RMM_LOG }))).toEqual([...Object.keys(damaged), 'good']);
  });

  it('takes a log when there is nothing else, and a file once', async () => {
    const folder = folderOf({ 'output.txt': bfcLog(BFC_LINES) });
    expect(await listTraceFiles([folder, path.join(folder, 'output.txt')])).toHaveLength(1);
  });

  it('refuses a folder without a trace', async () => {
    await expect(listed(folderOf({ 'notes.md': 'nothing' }))).rejects.toThrow('holds no trace');
  });
});
