import { describe, expect, it } from 'vitest';
import { traceFromFiles } from '../support/traces.ts';
import { fileOf, fixture, fixtureBytes, read } from './support.ts';

async function reports(file: string) {
  const { all, frames } = await read(file);
  const side = ({ operation, stack }: { operation: string; stack: number }) => ({
    operation,
    lines: frames(stack).flatMap(({ file, line }) => (line === null ? [] : `${file.split('/').pop()}:${line}`)),
  });
  return all('sanitizer-report').map((report) => ({
    ...report,
    earlier: side(report.earlier),
    later: side(report.later),
  }));
}

const text = (...lines: string[]) =>
  fileOf(['COMPUTE-SANITIZER', ...lines, 'ERROR SUMMARY: 1 error'].map((line) => `========= ${line}\r\n`).join(''));
const xml = (records: string) =>
  fileOf(`<?xml version="1.0"?>\n<ComputeSanitizerOutput>${records}</ComputeSanitizerOutput>`);

describe('compute-sanitizer recordings', () => {
  it('makes one race of many hazards, with the device frame inside the host stack', async () => {
    const [race, ...rest] = await reports(fixture('sanitizer/racecheck.xml'));
    expect(rest).toEqual([]);
    expect(race).toMatchObject({ kind: 'shared-memory-race', severity: 'error', count: 8 });
    expect(race!.earlier.lines[0]).toBe('cuda_pipeline_helpers.h:190');
    expect([race!.later.lines[0], race!.later.lines.at(-2)]).toEqual([
      'smem_async_race.cu:13',
      'smem_async_race.cu:20',
    ]);
  });

  it('reads an analysis report', async () => {
    const later = { operation: 'read in stage', lines: ['smem_async_race.cu:13'] };
    expect(await reports(fixture('sanitizer/racecheck-analysis.txt'))).toMatchObject([
      { count: 256, earlier: { operation: 'write in cp_async' }, later },
    ]);
  });

  it('reads a stream-ordered race and a failed release', async () => {
    const at = (line: string) => expect.arrayContaining([line]);
    expect(await reports(fixture('sanitizer/memcheck-stream-order.xml'))).toMatchObject([
      {
        kind: 'free-in-flight',
        size: 4194304,
        earlier: { operation: 'cudaLaunchKernel', lines: at('cleanup_in_flight.cu:11') },
        later: { operation: 'cudaFreeAsync', lines: at('cleanup_in_flight.cu:13') },
      },
    ]);
    expect(await reports(fixture('sanitizer/memcheck-api-error.xml'))).toMatchObject([
      {
        kind: 'release-mismatch',
        later: { operation: 'cudaHostUnregister', lines: at('host_release_mismatch.cu:10') },
      },
    ]);
  });

  it.each([
    ['racecheck-analysis.xml', 'shared-memory-race', 'smem_async_race.cu:13'],
    ['racecheck-hazards.txt.gz', 'shared-memory-race', 'smem_async_race.cu:20'],
    ['memcheck-stream-order.txt', 'free-in-flight', 'cleanup_in_flight.cu:13'],
    ['memcheck-api-error.txt', 'release-mismatch', 'host_release_mismatch.cu:10'],
    ['memcheck-use-before-alloc.txt.gz', 'use-before-alloc', 'prealloc_wrong_stream.cu:14'],
  ])('makes one finding of %s', async (name, kind, line) => {
    const file = fixture(`sanitizer/${name}`);
    expect(await (await traceFromFiles(file)).source.findings()).toMatchObject([{ kind, severity: 'error' }]);
    expect((await reports(file))[0]!.later.lines).toContain(line);
    expect((await read(file)).notes).not.toContain('not-checked');
  });

  it('keeps the complete records of a killed run', async () => {
    const { all, notes } = await read(fileOf(fixtureBytes('sanitizer/racecheck.xml').subarray(0, 8000)));
    expect([all('sanitizer-report')[0]!.count, notes]).toEqual([2, expect.stringMatching(/^cut-short/)]);
  });
});

describe('other compute-sanitizer output', () => {
  it('imports a clean run', async () => {
    for (const file of [xml(''), fixture('sanitizer/racecheck-clean.xml'), text()]) {
      expect(await read(file)).toMatchObject({ events: [], process: { sees: { accesses: false } } });
    }
  });

  it('counts a race once when it is told as hazards and as an analysis', async () => {
    const hazard = [
      'Warning: (Warp Level Programming) Potential WAR hazard detected at __shared__ 0x3 in block (0,0,0) :',
      '    Read Thread (31,0,0) at 0x170 in /src/race.cu:4:sum(int *)',
      '    Write Thread (0,0,0) at 0x1a8 in /src/race.cu:5:sum(int *)',
      '    Saved host backtrace up to driver entry point at kernel launch time',
      '    Host Frame:main in /src/race.cu:30 [0x8d91]',
      '               in ./race',
    ];
    const analysis = [
      'Warning: Race reported between Write access at sum(int *)+0x1a8 in race.cu:5',
      '    and Read access at sum(int *)+0x170 in race.cu:4 [2 hazards]',
    ];
    expect(await reports(text(...hazard, ...hazard, ...analysis))).toMatchObject([
      { severity: 'warning', count: 2, earlier: { lines: ['race.cu:4', 'race.cu:30'] } },
    ]);
  });

  it('reads an analysis record with several partners', async () => {
    const side = (tag: string, line: number) =>
      `<${tag}><direction>Write</direction><where><func>k</func><path>k.cu</path><line>${line}</line></where><count>4</count></${tag}>`;
    const what = side('source', 1) + side('destination', 2) + side('destination', 3);
    const found = await reports(xml(`<record><kind>Analysis</kind><level>Error</level><what>${what}</what></record>`));
    expect(found.map(({ count, later }) => [count, later.lines])).toEqual([
      [4, ['k.cu:2']],
      [4, ['k.cu:3']],
    ]);
  });

  it('puts an allocation before the access that did not wait for it', async () => {
    const file = text(
      'Use-before-alloc on allocation of size 4,096 bytes at 0xfffffffffffff000',
      '    Saved host backtrace up to driver entry point at cudaMemcpy time',
      '        Host Frame: cuMemcpyHtoDAsync_v2 [0x1] in libcuda.so.1',
      '        Host Frame: upload in app.cu:9 [0x2] in app',
      '',
      '    Saved host backtrace up to driver entry point at cudaMallocAsync time',
      '        Host Frame: cuMemAllocAsync [0x3] in libcuda.so.1',
      '        Host Frame: <module> in app.py:3',
    );
    const sides = { earlier: { lines: ['app.py:3'] }, later: { lines: ['app.cu:9'] } };
    expect(await reports(file)).toMatchObject([
      { kind: 'use-before-alloc', size: 4096, address: 2n ** 64n - 4096n, ...sides },
    ]);
  });

  it('does not blame a release for an earlier fault, but says what it passed over', async () => {
    const file = text(
      'Invalid __global__ write of size 4 bytes',
      'Program hit cudaErrorLaunchFailure (error 719) due to "failure" on CUDA API call to cudaFree.',
    );
    expect(await reports(file)).toEqual([]);
    expect((await read(file)).notes).toMatch(/^not-checked.* 2 of .*Invalid __global__ write/);
  });
});

describe("compute-sanitizer's bad accesses", () => {
  const invalid = (...explanation: string[]) => [
    'Invalid __global__ write of size 4 bytes',
    '    at scale(float *)+0x70 in scale.cu:9',
    '    by thread (7,0,0) in block (1,0,0)',
    ...explanation.map((line) => `    ${line}`),
    '    Saved host backtrace up to driver entry point at kernel launch time',
    '        Host Frame: main in scale.cu:20 [0x8a00] in scale',
  ];
  const outside = (address: string) =>
    invalid(
      `Access to ${address} is out of bounds`,
      'and is near the nearest allocation at 0x2000 of size 1.024 bytes',
    );
  const findingsOf = async (file: string) => (await traceFromFiles(file)).source.findings();

  it('are one finding for each line, with the bytes of the first', async () => {
    expect(await findingsOf(text(...outside('0x2408'), ...outside('0x240c')))).toMatchObject([
      {
        kind: 'out-of-bounds',
        severity: 'error',
        count: 2,
        address: '0x2408',
        size: 4,
        earlier: { role: 'that lies nearest holds 1 KiB at 0x2000' },
        later: { operation: 'write in scale', role: 'lies 8 B past its end', site: { line: 9 } },
      },
    ]);
  });

  it.each([
    ['0x1ff0', 'lies 16 B before its start'],
    ['0x23fe', 'runs past its end'],
  ])('say where %s lies', async (address, role) => {
    expect(await findingsOf(text(...outside(address)))).toMatchObject([{ later: { role } }]);
  });

  it.each([
    ['Address 0x2000 is out of bounds', ['out-of-bounds']],
    ['Access to 0x2000 is potentially made before memory is allocated', ['use-before-alloc']],
    ['Address 0x2000 is potentially accessed after it is free', ['use-after-free']],
    ['Address 0x2001 is misaligned', []],
  ])('tell their kind: %s', async (explanation, kinds) => {
    expect((await reports(text(...invalid(explanation)))).map(({ kind }) => kind)).toEqual(kinds);
  });

  it("include a kernel's read of unwritten bytes, and a copy's as a warning", async () => {
    const file = text(
      'Uninitialized __global__ memory read of size 8 bytes',
      '    at 0x150 in /src/sum.cu:4:sum(double *)',
      '    Address 0x2010',
      'Host API memory access error at host access to 0x3000 of size 400 bytes',
      '    Uninitialized access at 0x3100 on access by cudaMemcpy source',
      '    Saved host backtrace up to driver entry point at error',
      '        Host Frame: cudaMemcpy [0x1] in sum',
    );
    expect(await reports(file)).toMatchObject([
      { kind: 'uninitialised-read', severity: 'error', address: 0x2010n, size: 8, later: { lines: ['sum.cu:4'] } },
      { kind: 'uninitialised-read', severity: 'warning', address: 0x3100n, later: { operation: 'read in cudaMemcpy' } },
    ]);
  });

  it('are read from XML', async () => {
    const record = (title: string, more: string) =>
      `<record><what><text>${title}</text>${more}<address>0x2400</address></what><where><func>k</func><path>k.cu</path><line>3</line></where></record>`;
    const file = xml(
      record('Invalid __global__ write of size 4 bytes', '<error>out of bounds</error>') +
        record('Uninitialized __global__ memory read of size 2 bytes', ''),
    );
    expect(await reports(file)).toMatchObject([
      { kind: 'out-of-bounds', address: 0x2400n, size: 4, later: { operation: 'write in k', lines: ['k.cu:3'] } },
      { kind: 'uninitialised-read', address: 0x2400n, size: 2, later: { operation: 'read in k' } },
    ]);
  });
});

describe("compute-sanitizer's text among other output", () => {
  const lines = fixtureBytes('sanitizer/racecheck-analysis.txt').toString().trimEnd().split('\n');
  const clean = ['========= COMPUTE-SANITIZER', '========= ERROR SUMMARY: 0 errors'];
  const race = { kind: 'shared-memory-race', count: 256, later: { site: { line: 13 } } };
  /** The clean process ends in the middle of the other's report. */
  const interleaved = (first: string, second: string) => {
    const mixed = lines.map((line) => first + line);
    const inside = lines.findIndex((line) => line.includes('Race reported')) + 1;
    return fileOf([second + clean[0], ...mixed.toSpliced(inside, 0, second + clean[1])].join('\n'));
  };

  it('gives each labelled rank its own reports', async () => {
    const { source } = await traceFromFiles(interleaved('0: ', '1: '));
    const { processes } = await source.overview();
    expect(processes.map(({ rank }) => rank)).toEqual([0, 1]);
    expect(await source.findings()).toMatchObject([{ ...race, processes: [processes[0]!.id] }]);
  });

  it("keeps a report that another process's summary interrupts", async () => {
    expect(await (await traceFromFiles(interleaved('', ''))).source.findings()).toMatchObject([race]);
  });

  it.each([0, 1])('is read out of a notebook, indented by %i', async (indent) => {
    const outputs = [{ output_type: 'stream', text: lines.map((line) => `${line}\n`) }];
    const file = fileOf(JSON.stringify({ cells: [{ outputs }], nbformat: 4 }, null, indent));
    expect(await (await traceFromFiles(file)).source.findings()).toMatchObject([race]);
  });
});
