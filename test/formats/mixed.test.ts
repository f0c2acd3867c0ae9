// Several ranks, GPUs, tools or runs in one file.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { check } from '../../service/check/check.ts';
import { summarise } from '../../service/summary.ts';
import { BFC_LINES, bfcLog, MXNET_CSV, MXNET_JSON, pprof, RMM_LOG, ROCPROF_TRACE, xplane } from './samples.ts';
import { figures, fileOf, fixtureBytes, pickle, read } from './support.ts';

const OLD_LOG = new URL('../agent/fixtures/driver-tour-v1.mlog.gz', import.meta.url);
const BFC_LOG = bfcLog(BFC_LINES);
const BFC_PEAKS = [1, 0, null, 2304, 3072];
const RACECHECK = fixtureBytes('sanitizer/racecheck-analysis.txt').toString();

const twice = (text: string, label: (rank: number) => string) =>
  text.replace(/^.+$/gm, (line) => `${label(0)}${line}\n${label(1)}${line}`);
const slurm = (rank: number) => `${rank}: `;

describe('labelled lines', () => {
  it.each<[string, (rank: number) => string, string[]]>([
    ['Slurm', (rank) => ` ${rank}: `, ['rank 0', 'rank 1']],
    ['torchrun', (rank) => `[default${rank}]:`, ['rank 0', 'rank 1']],
    ['PyTorch beneath Slurm', (rank) => `0: [rank${rank + 8}]: `, ['rank 8', 'rank 9']],
    ['torchrun beneath Slurm', (rank) => `${rank}: [default0]:`, ['trace 0 [default0]', 'trace 1 [default0]']],
    ['Open MPI', (rank) => `[1,${rank}]<stderr>:`, ['rank 0', 'rank 1']],
    ['MPICH', (rank) => `[${rank}] `, ['rank 0', 'rank 1']],
    ['Ray', (rank) => `\u001b[36m(Worker pid=4${rank})\u001b[0m `, ['pid 40', 'pid 41']],
    ['vLLM in Buildkite', (rank) => `[2025-12-13T19:54:35Z] (Worker_TP${rank} pid=4${rank}) `, ['pid 40', 'pid 41']],
    ['PyTorch after a time', (rank) => `2025-03-02 10:00:01,123 [rank${rank}]: `, ['rank 0', 'rank 1']],
    ['PyTorch after a bar', (rank) => ` 12%|█▏  | 12/100 [00:10<01:13, 1.2it/s][rank${rank}]: `, ['rank 0', 'rank 1']],
    ['pdsh', (rank) => `node${rank}: `, ['trace (node0)', 'trace (node1)']],
    ['Compose', (rank) => `worker-${rank}  | `, ['trace (worker-0)', 'trace (worker-1)']],
    ['Slurm in CI', (rank) => `2025-01-05T09:48:28.7542140Z ${rank}: `, ['rank 0', 'rank 1']],
  ])('of %s are told apart', async (_, label, names) => {
    const { devices } = await summarise([fileOf(twice(BFC_LOG, label))]);
    expect(devices.map((each) => [each.process, each.peakAllocatedBytes])).toEqual(names.map((name) => [name, 2304]));
  });

  it.each(Object.entries({ RMM_LOG, ROCPROF_TRACE, MXNET_CSV }))(
    'make a table for each rank in %s',
    async (_, text) => {
      const alone = await figures(fileOf(text));
      expect(await figures(fileOf(twice(text, slurm)))).toEqual([...alone, ...alone]);
      expect(await figures(fileOf(twice(text, (rank) => `[1,${rank}]<stdout>:`)))).toEqual([...alone, ...alone]);
    },
  );
});

describe('BFC dumps without labels', () => {
  const other = BFC_LINES.map((line) => line.replace('GPU_1', 'GPU_2').replace('at 7f', 'at 7e'));
  const alternating = (a: string[], b: string[]) => a.flatMap((line, index) => [line, b[index]!]);

  it('are told apart by their threads', async () => {
    const on = (thread: number, lines: string[]) =>
      lines.map((line) => `I0105 09:48:28.7551  ${thread} bfc.cc:1] ${line}`);
    const file = fileOf(`${alternating(on(11, BFC_LINES), on(12, other)).join('\n')}\n`);
    expect(await figures(file)).toEqual([BFC_PEAKS, BFC_PEAKS.with(0, 2)]);
  });

  it('find their failures when those come first', async () => {
    const file = fileOf(bfcLog([BFC_LINES[0]!, other[0]!, ...BFC_LINES.slice(1), ...other.slice(1)]));
    expect(await figures(file)).toEqual([BFC_PEAKS, BFC_PEAKS.with(0, 2)]);
  });

  it.each([
    ['two GPUs', other],
    ['two ranks', BFC_LINES],
  ])('give no figure if those of %s alternate', async (_, second) => {
    const file = fileOf(bfcLog(alternating(BFC_LINES, second)));
    expect(new Set((await figures(file)).map(([, , , allocated]) => allocated))).toEqual(new Set([null]));
    expect((await read(file)).notes).toContain('several dumps alternate');
  });

  it('leave out a chunk that is cut inside its size', async () => {
    const { all, notes } = await read(fileOf(BFC_LOG.slice(0, BFC_LOG.indexOf('48 next'))));
    expect([all('alloc').map(({ size }) => size), notes]).toEqual([[256], expect.stringContaining('cut-short')]);
  });

  it('hold MaxInUse against a budget', async () => {
    const log = [fileOf(BFC_LOG.replace('MaxInUse:   2304', 'MaxInUse:   3000'))];
    expect((await check(log, { maxAllocated: 3000, allowPartial: true })).overBudget).toEqual([]);
    expect(await check(log, { maxAllocated: 2999, allowPartial: true })).toMatchObject({
      exitCode: 1,
      overBudget: [{ peakBytes: 3000 }],
    });
  });
});

it('finds a message at the end of a long progress bar', async () => {
  const file = fileOf(BFC_LOG.replace('InUse at', `${'=> '.repeat(9000)}InUse at`));
  expect((await read(file)).all('alloc')).toHaveLength(2);
});

it('reads every tool in one log', async () => {
  const file = fileOf(`${'epoch\n'.repeat(50)}${RMM_LOG}${BFC_LOG}${RACECHECK}`);
  expect(await figures(file)).toEqual([[0, 3, 4000, null, null], BFC_PEAKS]);
  expect((await check([file])).findings).toMatchObject([{ kind: 'shared-memory-race' }]);
  expect((await read(file)).notes).toMatch(/Left out \d+ lines of other output, first at line 57/);
});

it.each<[string, (lines: string[]) => string]>([
  ['a notebook', (text) => JSON.stringify({ cells: [{ outputs: [{ text }] }] }, null, 1)],
  ['a notebook on one line', (lines) => JSON.stringify({ cells: [{ outputs: [{ text: lines.join('') }] }] })],
  ["a container's log", (lines) => lines.map((log) => JSON.stringify({ log, stream: 'stderr' })).join('\n')],
])('reads a log out of %s', async (_, wrap) => {
  expect(await figures(fileOf(wrap(BFC_LOG.split(/(?<=\n)/))))).toEqual([BFC_PEAKS]);
});

describe('files end to end', () => {
  const [plain, small] = [fixtureBytes('pytorch/plain.pickle'), fixtureBytes('pytorch/side_reader_good.pickle')];

  it('are two snapshots', async () => {
    const apart = [...(await figures(fileOf(small))), ...(await figures(fileOf(plain)))];
    expect(await figures(fileOf(Buffer.concat([small, plain])))).toEqual(apart);
    expect(await figures(fileOf(Buffer.concat([plain, small])))).toEqual(apart.toReversed());
  });

  it.each([
    [pickle({ epoch: 3 }), 'not a PyTorch memory snapshot'],
    [plain.subarray(0, 999), 'cut short'],
    [Buffer.from('\n'), ''],
  ])('are a snapshot, and a note on what else follows (%#)', async (rest, cause) => {
    const { processes, notes } = await read(fileOf(Buffer.concat([small, rest])));
    expect(processes).toHaveLength(1);
    expect(notes).toMatch(new RegExp(`goes on at byte ${small.length}, which was not read: .*${cause}`));
  });

  it.each(Object.entries({ RMM_LOG, ROCPROF_TRACE, MXNET_CSV }))('are two tables of %s', async (_, text) => {
    const alone = await figures(fileOf(text));
    expect(await figures(fileOf(text + text))).toEqual([...alone, ...alone]);
  });

  it.each([
    ['XPlanes', xplane(), 'several profiles'],
    ['JAX profiles', pprof(), 'several profiles'],
    ['Chrome traces', Buffer.from(MXNET_JSON), 'not valid JSON'],
    ['agent logs', readFileSync(OLD_LOG), 'another agent log follows'],
  ])('are refused as %s', async (_, bytes, cause) => {
    await expect(read(fileOf(Buffer.concat([bytes, bytes])))).rejects.toThrow(cause);
  });
});

it.each(Object.entries({ RMM_LOG, ROCPROF_TRACE, MXNET_CSV }))(
  'gives the figures of whole rows wherever %s is cut',
  async (_, text) => {
    const sizes = async (end: number) => {
      const { all, notes } = await read(fileOf(text.slice(0, end)));
      return {
        notes,
        blocks: JSON.stringify([all('alloc').map((each) => [each.time, each.requestedSize]), all('totals')]),
      };
    };
    const lastRow = text.lastIndexOf('\n', text.length - 2) + 1;
    const [without, whole] = [await sizes(lastRow), await sizes(text.length)];
    for (let end = lastRow + 1; end < text.length; end++) {
      const { notes, blocks } = await sizes(end);
      expect(blocks, text.slice(lastRow, end)).toBe((notes.includes('cut-short') ? without : whole).blocks);
    }
  },
);
