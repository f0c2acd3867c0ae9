// What `explain` makes of the text that a failed job leaves.
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatExplanation } from '../../cli/explain/format-explanation.ts';
import { listInputs } from '../../collector/read-trace.ts';
import { diff } from '../../service/diff.ts';
import { BFC_LINES, bfcLog, memoryPlot, PYTORCH_LOG, RMM_LOG, XLA_PLAN } from '../formats/samples.ts';
import { figures, fileOf, fixtureBytes, read } from '../formats/support.ts';
import { FIXTURES } from '../support/traces.ts';
import { explained, insightsOf, MiB } from './program.ts';

const GiB = 1024 * MiB;
const failureIn = async (text: string) => (await explained(fileOf(text))).ooms[0]!;

describe("PyTorch's message", () => {
  it('names the process that holds the card and the line, and ends with the command that records', async () => {
    expect(await failureIn(PYTORCH_LOG)).toMatchObject({
      cause: 'out-of-pool',
      verdict: expect.stringContaining("another process (pid 77) holds 30 GiB of the card's 40 GiB"),
      request: { name: 'fit.py:12' },
      liveBytes: 8.75 * GiB,
      cachedBytes: 256 * MiB,
      outOfPoolBytes: 30.5 * GiB,
      pendingFreeBytes: null,
      largestHoleBytes: null,
    });
    expect(await figures(fileOf(PYTORCH_LOG))).toEqual([[1, 0, null, 8.75 * GiB, 9 * GiB]]);
    const text = formatExplanation(await (await insightsOf(fileOf(PYTORCH_LOG))).explain());
    expect(text.split('\n  - ').at(-1)!.replace(/\s+/g, ' ')).toMatch(/memlane record .* python fit\.py/);
  });

  const old = (figures: string) =>
    `CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 16.00 GiB total capacity; ${figures})`;
  const recent = (free: string, middle: string, allocated: string, spare: string) =>
    `CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 16.00 GiB of which ${free} is free. ${middle}` +
    `Of the allocated memory ${allocated} and ${spare} is reserved by PyTorch but unallocated.`;
  const by = (size: string) => `${size} is allocated by PyTorch,`;
  const async = (live: string) =>
    `Allocation on device 0 would exceed allowed memory. (out of memory)\nCurrently allocated     : ${live}\n` +
    'Requested               : 2.00 GiB\nDevice limit            : 16.00 GiB\nFree (according to CUDA): 0 bytes\n';

  it.each<[string, string, string, number | null, number | null]>([
    ['1.0', old('14.00 GiB already allocated; 1.00 GiB free; 512.00 MiB cached'), 'live-memory', 14, 0.5],
    [
      '1.4',
      old('10.00 GiB already allocated; 0 bytes free; 15.00 GiB reserved in total by PyTorch'),
      'fragmentation',
      10,
      5,
    ],
    [
      'a limit',
      old('7.00 GiB already allocated; 8.00 GiB free; 8.00 GiB allowed; 7.00 GiB reserved in total by PyTorch'),
      'live-memory',
      7,
      0,
    ],
    ['2.1', recent('1.00 GiB', '', by('14.00 GiB'), '0 bytes').replace('capacity', 'capacty'), 'live-memory', 14, 0],
    ['HIP, with room', recent('9.00 GiB', '', by('3.00 GiB'), '3.00 GiB').replace('CUDA', 'HIP'), 'unknown', 3, 3],
    [
      'private pools',
      recent(
        '1.00 GiB',
        '',
        `${by('14.00 GiB')} with 6.00 GiB allocated in private pools (e.g., CUDA Graphs),`,
        '0 bytes',
      ),
      'graph-pool',
      8,
      0,
    ],
    ['cudaMallocAsync', async('15.00 GiB'), 'live-memory', 15, null],
    ['cudaMallocAsync, mostly unaccounted for', async('3.00 GiB'), 'unknown', 3, null],
    [
      'a cut line',
      'CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 1',
      'unknown',
      null,
      null,
    ],
  ])('reads the wording of %s', async (_, text, cause, live, cached) => {
    const [liveBytes, cachedBytes] = [live, cached].map((size) => size && size * GiB);
    expect(await failureIn(text)).toMatchObject({ requestBytes: 2 * GiB, cause, liveBytes, cachedBytes });
  });

  it('does not take itself for another process in a container', async () => {
    const oom = await failureIn(
      recent('1.00 GiB', 'Process 5 has 15.00 GiB memory in use. ', by('4.00 GiB'), '0 bytes'),
    );
    expect(oom).toMatchObject({ cause: 'out-of-pool', otherProcesses: [] });
    expect(oom.verdict).toContain("this process holds 11 GiB outside PyTorch's allocator");
  });

  it('reads a message that is wrapped, or printed twice', async () => {
    const expected = await failureIn(PYTORCH_LOG);
    expect(await failureIn(PYTORCH_LOG.replace(/(.{100}) /g, '$1\n'))).toEqual(expected);
    expect(await failureIn(`caught: ${PYTORCH_LOG.split('Error: ')[1]}${PYTORCH_LOG}`)).toEqual(expected);
  });

  const MESSAGE = PYTORCH_LOG.split('Error: ')[1]!;
  const labelled = (label: string, text: string) => text.replace(/^(?=.)/gm, label);
  const failuresIn = async (text: string) =>
    (await (await insightsOf(fileOf(text))).explain()).devices.map(({ process, device, ooms }) => [
      process,
      device,
      ooms.map(({ request, count }) => [request.name, count]),
    ]);

  it.each([
    ['pytest', 'trace', `${PYTORCH_LOG}FAILED test_a.py::test_a - ${MESSAGE.slice(0, 70)}...`],
    ['a logger', 'trace', `${MESSAGE.slice(0, 90)}\n${PYTORCH_LOG}`],
    ['torchrun', 'rank 1', `${labelled('[rank1]: ', PYTORCH_LOG)}Root Cause:\n${labelled('  ', PYTORCH_LOG)}`],
    [
      'vLLM',
      'pid 9',
      `${labelled('(Worker pid=9) ', PYTORCH_LOG)}(EngineCore pid=1) RuntimeError: Worker failed with error '${MESSAGE}`,
    ],
  ])('counts a failure once when %s repeats it', async (_, process, text) => {
    expect(await failuresIn(text)).toEqual([[process, 1, [['fit.py:12', 1]]]]);
  });

  it('keeps ranks that fail alike apart', async () => {
    const text = labelled('[rank0]: ', PYTORCH_LOG) + labelled('[rank1]: caught ', MESSAGE);
    expect((await failuresIn(text)).map(([process]) => process)).toEqual(['rank 0', 'rank 1']);
  });

  it('reads the GPU that release 2.3 prints as a control character', async () => {
    expect(await failuresIn(PYTORCH_LOG.replace('GPU 1', 'GPU \u0003'))).toEqual([['trace', 3, [['fit.py:12', 1]]]]);
  });

  it.each([
    [
      'IPython 8',
      'Cell In[12], line 3\n----> 3 step(batch)\n\nFile ~/job/net.py:61, in Net.forward(self, x)\n     60 except KeyError:\n' +
        '---> 61     return self.head(h)\n\nFile /env/site-packages/torch/nn/modules/linear.py:114, in Linear.forward(self, input)',
      'In[12]',
    ],
    [
      'IPython 7',
      '<ipython-input-7-3435b262f1ae> in <cell line: 3>()\n----> 3 step(batch)\n\n/job/net.py in forward(self, x)\n     60 h = x\n' +
        '---> 61     return self.head(h)\n\n/env/site-packages/torch/nn/modules/linear.py in forward(self, input)',
      '<ipython-input-7-3435b262f1ae>',
    ],
  ])('takes the stack from the traceback of %s, also in a notebook', async (_, frames, cell) => {
    const traceback = [
      'OutOfMemoryError      Traceback (most recent call last)',
      `${frames}\n--> 114     return F.linear(input)\n`,
      `OutOfMemoryError: ${MESSAGE}`,
    ];
    const notebook = JSON.stringify({ cells: [{ outputs: [{ evalue: MESSAGE, traceback }] }] }, null, 1);
    for (const text of [traceback.join('\n'), notebook]) {
      expect((await failureIn(text)).request.stack).toMatchObject([
        { line: 114, function: 'forward', library: true },
        { file: expect.stringMatching(/job\/net.py$/), line: 61, function: 'forward' },
        { file: cell, line: 3, function: '<module>' },
      ]);
    }
  });

  const THROUGH_STEP = ['model.py:7 forward', 'test_train.py:5 step'];
  it.each([
    ['rich', [[...THROUGH_STEP, 'train.py:5 <module>']]],
    ['rich-locals', [[...THROUGH_STEP, 'train.py:5 <module>']]],
    ...['auto', 'long', 'short'].map((style) => [
      `pytest-${style}`,
      [[...THROUGH_STEP, 'test_train.py:10 test_large'], ['test_train.py:17 test_at_once']],
    ]),
  ])('takes the stack from %s.log, also behind a label', async (name, expected) => {
    const text = fixtureBytes(`tracebacks/${name}.log`).toString();
    for (const variant of [text, labelled('[rank1]: ', text).replaceAll('\n', '\r\n')]) {
      const { all, frames } = await read(fileOf(variant));
      const stacks = all('oom').map(({ stack }) => frames(stack));
      expect(
        stacks.map((stack) => stack.map((frame) => `${path.basename(frame.file)}:${frame.line} ${frame.function}`)),
      ).toEqual(expected);
    }
  });

  it("does not take the stack of Rich's box for an exception further down", async () => {
    const text = fixtureBytes('tracebacks/rich.log').toString().replace('╯\n', '╯\nKeyError: 3\n');
    expect((await failureIn(text)).request.site).toBeNull();
  });

  it.each([
    ['RuntimeError: CUDA error: out of memory', 'memlane record'],
    ['torch.OutOfMemoryError: Allocation on device \n', 'memlane record'],
    ['torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory.', 'a shape is wrong'],
  ])('says what to do about "%s", which has no figure', async (text, advice) => {
    await expect(read(fileOf(text))).rejects.toThrow(advice);
  });

  it("does not take another exception's stack", async () => {
    const { request } = await failureIn(PYTORCH_LOG.replace('torch.OutOfMemoryError', 'KeyError: 3\nskipped'));
    expect(request.site).toBeNull();
  });

  it("keeps a file's name out of the command unless it is plain", async () => {
    const { advice } = await failureIn(PYTORCH_LOG.replaceAll('fit.py', '$(id).py'));
    expect(advice.at(-1)).toContain('-- COMMAND');
  });

  it('takes the peaks from memory_summary()', async () => {
    const table = `|                  PyTorch CUDA memory summary, device ID 2                 |
|            CUDA OOMs: 1            |        cudaMalloc retries: 1         |
| Allocated memory      |   1024 MiB |   3072 MiB |   9000 GiB |   8999 GiB |
|       from large pool |   1000 MiB |   3000 MiB |   9000 GiB |   8999 GiB |
| GPU reserved memory   |    4096 MB |    5120 MB |    5120 MB |       0 B  |
`;
    expect(await figures(fileOf(table))).toEqual([[2, 0, null, 3 * GiB, 5 * GiB]]);
    expect((await read(fileOf(table))).notes).toContain('1 failed request');
  });

  it('is read from a folder only if that holds no other trace', async () => {
    const log = fileOf(PYTORCH_LOG, 'job.log');
    const folder = path.dirname(log);
    expect((await listInputs([folder])).files).toEqual([log]);
    const table = fileOf(RMM_LOG, 'rmm.csv', folder);
    expect(await listInputs([folder])).toMatchObject({ files: [table], skipped: [{ name: 'job.log' }] });
  });
});

describe('XLA', () => {
  const warning = bfcLog(['Allocator (GPU_1_bfc) ran out of memory trying to allocate 1.00MiB (rounded to 1048576)']);

  it.each([
    ['alone', XLA_PLAN, 0],
    [
      "after the allocator's warning, and again with the exception",
      `${warning}\n${XLA_PLAN}${XLA_PLAN.slice(0, 200)}`,
      1,
    ],
  ])('lists the peak buffers %s, and claims nothing of what was live', async (_, text, device) => {
    const { devices } = await (await insightsOf(fileOf(text))).explain();
    expect(devices).toMatchObject([
      { device, peak: null, ooms: [{ cause: 'unknown', count: 1, liveBytes: null, plannedBytes: 9 * MiB }] },
    ]);
    expect(devices[0]!.ooms[0]!.peakBuffers).toMatchObject([
      { bytes: 6 * MiB, name: 'net.py:7', shape: 'f32[1536,1024]', site: { function: 'concatenate' } },
      { bytes: 384 * 1024, name: 'an argument', shape: 'f32[96,1024]' },
    ]);
    expect(devices[0]!.ooms[0]!.verdict).not.toContain(' 0 B');
  });
});

describe("an exception of JAX's or TensorFlow's", () => {
  const raised = (error: string) => PYTORCH_LOG.replace(/^torch\..*/m, `ResourceExhaustedError: ${error}`);
  const tensor = (shape: string, type: string) =>
    `OOM when allocating tensor with shape[${shape}] and type ${type} on /job:localhost/device:GPU:1 by allocator GPU_1_bfc`;

  it.each([
    ['Out of memory while trying to allocate 3.00MiB.', 0, 'pool-limit'],
    ['Failed to allocate request for 3.00MiB (3145728B) on device ordinal 2', 2, 'unknown'],
    [tensor('3,512,512', 'float'), 1, 'pool-limit'],
    [tensor('1024,1536', 'bfloat16'), 1, 'pool-limit'],
  ])('gives the request and its line: %s', async (error, device, limit) => {
    expect(await explained(fileOf(raised(error)))).toMatchObject({
      device,
      ooms: [{ requestBytes: 3 * MiB, request: { name: 'fit.py:12' }, cause: 'unknown', liveBytes: null, limit }],
    });
  });

  it('gives its line to the dump of the same failure', async () => {
    const alone = await failureIn(bfcLog(BFC_LINES));
    const both = await explained(fileOf(`${bfcLog(BFC_LINES)}\n${raised(tensor(`${alone.requestBytes}`, 'uint8'))}`));
    expect(both.ooms).toMatchObject([{ count: 1, liveBytes: alone.liveBytes, request: { name: 'fit.py:12' } }]);
  });

  it('is given no size for a type without one', async () => {
    await expect(read(fileOf(raised(tensor('4,4', 'string'))))).rejects.toThrow('no failed allocation');
  });
});

describe('a BFC dump', () => {
  const lines = [
    'Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.5KiB (rounded to 1536).',
    'Next region of size 4096',
    ...['InUse', 'Free ', 'InUse', 'Free '].map(
      (state, i) => `${state} at 0000000A0000${(0x1000 + i * 1024).toString(16)} next ${i} of size 1024`,
    ),
  ];

  it('is whole if its chunks fill its regions', async () => {
    expect(await failureIn(bfcLog(lines))).toMatchObject({
      cause: 'fragmentation',
      liveBytes: 2048,
      largestHoleBytes: 1024,
    });
  });

  it('keeps a last chunk without a line end only if it fills the region', async () => {
    expect(await failureIn(lines.join('\n'))).toMatchObject({ cause: 'fragmentation', cachedBytes: 2048 });
    expect(await failureIn(lines.join('\n').slice(0, -1))).toMatchObject({ cause: 'unknown', cachedBytes: null });
  });

  it('gives no cause, and says so, if a chunk line cannot be read', async () => {
    const text = bfcLog(lines.with(2, lines[2]!.replace('of size', 'holding')));
    expect(await failureIn(text)).toMatchObject({ cause: 'unknown', liveBytes: null, cachedBytes: null });
    expect((await read(fileOf(text))).notes).toContain('1 chunk line that could not be read');
  });

  it('takes the levels from the statistics if chunks were cut', async () => {
    const text = bfcLog(BFC_LINES.filter((line) => !line.includes(' at 7f00000001')));
    expect(await failureIn(text)).toMatchObject({ liveBytes: 2304, cachedBytes: 768, largestHoleBytes: null });
  });
});

describe("RMM in an executor's log", () => {
  const other = ['INFO Executor: tasks 1, 2, 3, 4, 5, and more', 'INFO Plan: a,"b', 'INFO Executor: done'];
  const mixed = (rows: string[]) => rows.map((row, i) => `${other[i % 3]}\n${row}\n`).join('');
  const rows = RMM_LOG.trimEnd().split('\n');

  it.each([
    ['with', rows],
    ['without', rows.slice(1)],
  ])('is read %s its header, and does not blame what a request dwarfs', async (_, kept) => {
    expect(await figures(fileOf(mixed(kept)))).toEqual([[0, 3, 4000, null, null]]);
    const oom = await failureIn(mixed(kept));
    expect(oom).toMatchObject({ cause: 'request-size', liveBytes: 3000, cachedBytes: null });
    expect(oom.verdict).toContain('dwarfs');
  });
});

describe('a comparison with a log', () => {
  const snapshot = path.join(FIXTURES, 'traces/pytorch/plain.pickle');

  it('takes its total, and calls no line gone', async () => {
    const { before, after, deltaBytes, verdict, sites, notes } = await diff(snapshot, fileOf(PYTORCH_LOG, 'job.log'));
    expect([after.bytes, deltaBytes, sites]).toEqual([8.75 * GiB, 8.75 * GiB - before.bytes, []]);
    expect([verdict, notes[0]]).toEqual(['7.96 GiB more is live.', 'job.log does not say who holds 8.75 GiB.']);
  });

  it('takes no unknown level for 0', async () => {
    await expect(diff(snapshot, fileOf(XLA_PLAN))).rejects.toThrow('does not say what was live at the peak');
    await expect(diff(fileOf(PYTORCH_LOG), undefined)).rejects.toThrow('does not say what was live at the start');
  });
});

describe('a memory plot', () => {
  it.each(['side_reader_good', 'oom', 'llama'])('gives the events of %s.pickle', async (name) => {
    const snapshot = fixtureBytes(`pytorch/${name}.pickle`);
    expect((await read(fileOf(memoryPlot(snapshot)))).events).toEqual((await read(fileOf(snapshot))).events);
  });

  it('is refused if it is cut or altered', async () => {
    const page = memoryPlot(fixtureBytes('pytorch/side_reader_good.pickle'));
    await expect(read(fileOf(page.slice(0, 500)))).rejects.toThrow('cut short');
    await expect(read(fileOf(`${page.slice(0, 500)}…${page.slice(500)}`))).rejects.toThrow('not valid base64');
  });
});

describe('several failures', () => {
  const message = (request: string, live: string, cached: string, others = '') =>
    `CUDA out of memory. Tried to allocate ${request}. GPU 0 has a total capacity of 80.00 GiB of which 1.00 GiB is free. ${others}` +
    `Of the allocated memory ${live} is allocated by PyTorch, and ${cached} is reserved by PyTorch but unallocated.\n`;
  const at = (line: number) =>
    `Traceback (most recent call last):\n  File "fit.py", line ${line}, in main\nRuntimeError: `;

  it('keep the cause of the last, where it differs from that of the first', async () => {
    const probes = message('8.00 GiB', '78.00 GiB', '4.00 MiB') + message('4.00 GiB', '78.00 GiB', '4.00 MiB');
    expect((await explained(fileOf(probes))).ooms).toMatchObject([{ count: 2 }]);
    expect((await explained(fileOf(probes + message('2.00 GiB', '58.00 GiB', '20.00 GiB')))).ooms).toMatchObject([
      { cause: 'live-memory', count: 2 },
      { cause: 'fragmentation', count: 1, requestBytes: 2 * GiB },
    ]);
  });

  it('print the first and the last, however many lines failed', async () => {
    const log = [1, 2, 3, 4, 5, 6, 7].map((line) => at(line) + message(`${line + 1}.00 GiB`, '78.00 GiB', '4.00 MiB'));
    const text = formatExplanation(await (await insightsOf(fileOf(log.join('')))).explain());
    expect(text.match(/at fit\.py:\d failed/g)).toEqual(['at fit.py:1 failed', 'at fit.py:7 failed']);
  });

  it.each([
    ['2.00 GiB', true],
    ['16.00 GiB', false],
  ])('name a small neighbour only if it holds what %s lacks', async (request, isNamed) => {
    const { cause, advice } = await failureIn(
      message(
        request,
        '64.00 GiB',
        '4.00 MiB',
        'Process 11 has 14.00 GiB memory in use. Process 12 has 65.00 GiB memory in use. ',
      ),
    );
    expect([cause, advice.join().includes('(pid 11) holds 14 GiB')]).toEqual(['live-memory', isNamed]);
  });
});
