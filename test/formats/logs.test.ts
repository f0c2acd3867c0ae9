import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { BFC_LINES, bfcLog, MXNET_CSV, RMM_LOG, ROCPROF_AGENTS, ROCPROF_TRACE } from './samples.ts';
import { figures, fileOf, read } from './support.ts';

describe('RMM', () => {
  it('crosses midnight, and takes the device from the name', async () => {
    const file = fileOf(RMM_LOG, 'rmm.dev2.csv');
    expect(await figures(file)).toEqual([[2, 3, 4000, null, null]]);
    const { all } = await read(file);
    expect(all('free')).toMatchObject([{ time: 200e6, address: 2n ** 64n - 4096n }]);
    expect(all('oom')).toMatchObject([{ size: 9e6 }]);
    expect(all('stream').map(({ handle }) => handle)).toEqual([0n, 0x55aan]);
  });

  it('reads the oldest layout', async () => {
    const old = RMM_LOG.replace(/^(Thread|7),/gm, '').replaceAll('.', ':');
    expect((await read(fileOf(old))).events).toEqual((await read(fileOf(RMM_LOG))).events);
  });

  it('keeps what came before a crash', async () => {
    const { all, notes } = await read(fileOf(RMM_LOG.slice(0, -20)));
    expect([all('alloc').length, notes]).toEqual([2, expect.stringMatching(/^cut-short.*line 6/)]);
  });

  it.each([
    [',3000,', ',3E+03,', 'line 3: Size is "3E+03"'],
    [',3000,', ',3.000,', 'line 3: Size is "3.000"'],
    [',3000,', ',3,000,', 'line 3: the row has more than 6 columns'],
    [',3000,0x55aa', '', 'line 3: the row has 4 of 6 columns'],
    ['23:59:59.950000', '59:59.9', 'line 3: Time is "59:59.9"'],
  ])('refuses %s as %s', async (before, after, message) => {
    await expect(read(fileOf(RMM_LOG.replace(before, after)))).rejects.toThrow(message);
  });
});

describe('rocprofv3', () => {
  it('matches frees by address, and tells CPUs from GPUs by the agent file', async () => {
    const file = fileOf(ROCPROF_TRACE, '12_memory_allocation_trace.csv');
    expect(await figures(file)).toEqual([
      [0, 1, 512, 512, null],
      [2, 3, 6144, 6144, null],
    ]);
    expect((await read(file)).notes).toContain('agent_info.csv');
    fileOf(ROCPROF_AGENTS, '12_agent_info.csv', path.dirname(file));
    expect(await figures(path.dirname(file))).toEqual([[1, 3, 6144, 6144, null]]);
  });
});

describe.each(Object.entries({ RMM_LOG, ROCPROF_TRACE, MXNET_CSV }))('%s saved again', (_, clean) => {
  it.each<[string, (text: string) => string]>([
    ['CRLF and a byte-order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['semicolons', (text) => text.replaceAll(',', ';')],
    ['tabs and no quotes', (text) => text.replaceAll(',', '\t').replaceAll('"', '')],
    ['blank rows', (text) => `\n${text.replaceAll('\n', '\n,,,,\n\n')}`],
    ['a title', (text) => `Run of Tuesday\n\n${text}`],
    ['columns in another order', (text) => text.replace(/^.+$/gm, (line) => line.split(',').reverse().join())],
    ['grouped digits and a sum', (text) => `${text.replace(/"?\b([358])(000|192)\b"?/g, '$1\u00a0$2')}Total,1,1,1,1\n`],
    ['no last newline', (text) => text.trimEnd()],
  ])('with %s', async (_, change) => {
    expect((await read(fileOf(change(clean)))).events).toEqual((await read(fileOf(clean))).events);
  });
});

describe('BFC logs', () => {
  const PEAKS = [[1, 0, null, 2304, 3072]];

  it('finds a dump after any amount of other output', async () => {
    const file = fileOf('epoch 1\r\n'.repeat(200_000) + bfcLog(BFC_LINES));
    expect(await figures(file)).toEqual(PEAKS);
    const { all } = await read(file);
    expect(all('segment-add').map(({ size }) => size)).toEqual([1024, 2048]);
    expect([all('alloc')[0]!.label, all('oom')[0]!.size]).toEqual(['Fill', 4096]);
  });

  it('reads the wording of 2017', async () => {
    const chunks = ['Chunk at 0x1000 of size 256', 'Chunk at 0x1200 of size 256', 'Free at 0x1100 of size 256'];
    const { all } = await read(fileOf(bfcLog([...chunks, 'Ran out of memory trying to allocate 1.50MiB.  See logs'])));
    expect(all('alloc')).toHaveLength(2);
    expect(all('segment-add').map(({ size }) => size)).toEqual([768]);
    expect(all('oom')).toMatchObject([{ size: 1.5 * 2 ** 20, device: 0 }]);
  });

  it('shows the last of several dumps', async () => {
    const file = fileOf(bfcLog([...BFC_LINES.map((line) => line.replace('size 2048', 'size 512')), ...BFC_LINES]));
    expect(await figures(file)).toEqual(PEAKS);
    expect((await read(file)).notes).toContain('2 failures');
  });

  it('trusts the statistics when chunks were cut from the log', async () => {
    const file = fileOf(bfcLog(BFC_LINES.filter((line) => !line.includes('7f0000000400'))));
    expect(await figures(file)).toEqual(PEAKS);
    expect((await read(file)).notes).toContain('only 256 B of the 2.25 KiB');
  });
});
