import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { Capture, CPU, GPU_0, training } from './rocpd-sample.ts';
import { sqliteFile } from './samples.ts';
import { figures, fileOf, read } from './support.ts';

const fileFor = (...captures: Capture[]) => sqliteFile(captures.map(({ sql }) => sql).join(';'));

describe.each([3, 4] as const)('rocpd schema %i', (schema) => {
  it('gives each allocation the kind of the HIP call that made it', async () => {
    const { all, process, notes } = await read(fileFor(training(schema)));
    expect(all('acquire').map(({ call, registration, device, size }) => [call, registration, device, size])).toEqual([
      ['allocation', 'host-allocated', -1, 8192],
      ['hipMalloc', 'device', 1, 4000],
      ['hipHostMalloc', 'host-allocated', -1, 2000],
      ['hipHostRegister', 'host-registered', -1, 512],
    ]);
    expect(all('release')).toMatchObject([{ call: 'hipFree', address: 0x100000n, time: 77 }]);
    expect(all('device')).toMatchObject([{ device: 1, name: 'Second GPU' }]);
    expect(all('range')).toMatchObject([{ name: 'step', start: 0, time: 100 }]);
    expect([process.pid, process.host, notes]).toEqual([41, 'node1', '']);
    expect(await figures(fileFor(training(schema)))).toEqual([[1, 1, 4000, 4000, null]]);
  });

  it('puts work on its stream, at the time of its call', async () => {
    const { all } = await read(fileFor(training(schema)));
    expect(all('stream').map(({ handle }) => handle)).toEqual([7n, 0n]);
    expect(all('work')).toMatchObject([
      { kind: 'copy', name: 'hipMemcpyAsync', time: 35, stream: 1, accesses: [{ mode: 'read' }, { mode: 'write' }] },
      { kind: 'kernel', name: 'scale(float*)', time: 45, stream: 2, accesses: [] },
    ]);
    expect(all('activity').map(({ queuedAt, start, time }) => [queuedAt, start, time])).toEqual([
      [35, 65, 66],
      [45, 55, 56],
    ]);
  });

  it.each([
    ['hipHostUnregister', { hostPtr: '0x200000' }, false, 'hipHostMalloc'],
    ['hipHostUnregister', { hostPtr: '0x200000' }, true, 'hipHostMalloc'],
    ['hipHostUnregister', {}, true, 'hipHostMalloc'],
    ['hipHostFree', { ptr: '0x300000' }, false, 'hipHostRegister'],
    ['hipFree', { ptr: '0x200000' }, false, 'hipHostMalloc'],
    ['hipFree', { ptr: '0x200000' }, true, null],
    ['hipHostFree', { ptr: '0x200000' }, true, null],
    ['hipHostUnregister', { hostPtr: '0x300000' }, false, null],
    ['hipHostUnregister', { hostPtr: '0x999000' }, false, null],
    ['hipFree', { ptr: '(null)' }, false, null],
  ])('judges %s(%o), freeing: %s, against %s', async (name, args, frees, maker) => {
    const capture = training(schema).call(110, name, args);
    const { all } = await read(fileFor(frees ? capture.free(112, 0x200000) : capture));
    const messages = all('sanitizer-report').map(({ words }) => words?.message);
    expect(messages).toEqual(maker ? [`Memory from ${maker} was released with ${name}.`] : []);
  });

  it("does not take another thread's allocation for a call's", async () => {
    const capture = new Capture(schema).call(10, 'hipMallocAsync', { size: 8 }).allocate(12, GPU_0, 64, 8, 'REAL', 2);
    expect((await read(fileFor(capture))).all('acquire')).toMatchObject([{ registration: 'device' }]);
  });

  it('counts virtual memory by its handles, and leaves scratch memory out', async () => {
    const file = fileFor(
      new Capture(schema)
        .allocate(10, GPU_0, 0x100000, 1000)
        .allocate(20, GPU_0, 0x50, 4096, 'VIRTUAL')
        .allocate(30, GPU_0, 0x60, 4096, 'VIRTUAL')
        .free(40, 0x50, 'VIRTUAL')
        .allocate(50, GPU_0, 0x200000, 2000)
        .allocate(60, GPU_0, 0, 1 << 20, 'SCRATCH'),
    );
    expect(await figures(file)).toEqual([[0, 4, 9192, 9192, null]]);
    expect((await read(file)).notes).toMatch(/releases were not checked.*scratch memory is not counted/s);
  });

  it('keeps the processes of a merged, packed file apart', async () => {
    const merged = fileFor(training(schema, 41, { RANK: '1' }), training(schema, 42, { SLURM_PROCID: '0' }));
    const { processes } = await read(fileOf(gzipSync(readFileSync(merged))));
    expect(processes).toMatchObject([
      { pid: 41, rank: 1 },
      { pid: 42, rank: 0 },
    ]);
  });

  it('takes the world size from the launcher that gave the rank', async () => {
    const outer = { SLURM_PROCID: '0', SLURM_STEP_NUM_TASKS: '2' };
    const sizesIn = async (environment) => (await read(fileFor(training(schema, 41, environment)))).all('job');
    expect(await sizesIn({ ...outer, RANK: '1', WORLD_SIZE: '16' })).toMatchObject([{ worldSize: 16 }]);
    expect(await sizesIn({ ...outer, RANK: '1' })).toEqual([]);
  });

  it('claims no peak for a capture of work alone', async () => {
    const file = fileFor(new Capture(schema).dispatch(5, 0, GPU_0, 0, 'scale'));
    const { process, notes } = await read(file);
    expect([process.sees.allocatedSizes, notes]).toEqual([false, expect.stringContaining('has no allocations')]);
  });

  it.each([
    [() => new Capture(schema).sql, 'without allocations or work'],
    [() => new Capture(schema).allocate(1, 9, 64, 8).sql, 'allocates on no known agent'],
    [() => new Capture(schema).allocate(1, CPU, 64, -8).sql, 'no valid address or size'],
    [() => training(schema).sql.replace('"level"', '"depth"'), 'rocpd_memory_allocate lacks "level"'],
    [() => 'CREATE TABLE rocpd_op (id)', 'only schemas 3 and 4 are read'],
  ])('refuses what it cannot read (%#)', async (sql, message) => {
    await expect(read(sqliteFile(sql()))).rejects.toThrow(message);
  });
});

describe('the CSV of rocpd convert', () => {
  const TRACE = `"Guid","Kind","Operation","Agent_Id","Allocation_Size","Address","Correlation_Id","Start_Timestamp","End_Timestamp"
"aa","MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 1",1000,"0x0000000000001000",1,10,11
"aa","MEMORY_ALLOCATION","SCRATCH_MEMORY_ALLOCATE","Agent 1",9000,"0x0000000000000000",2,20,21
"aa","MEMORY_ALLOCATION","","",0,"0x0000000000000000",3,30,31
"aa","MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE","""",0,"0x0000000000001000",4,40,41
"bb","MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 2",3000,"0x0000000000001000",1,12,13
`;
  const agentsOf = (guid: string) => `"${guid}",0,"CPU"\n"${guid}",1,"GPU"\n"${guid}",2,"GPU"\n`;

  it('has a process for each Guid, on its own GPU, and rows without an operation', async () => {
    const file = fileOf(TRACE, '7_memory_allocation_trace.csv');
    const agents = `"Guid","Logical_Node_Id","Agent_Type"\n${agentsOf('aa')}${agentsOf('bb')}`;
    fileOf(agents, '7_agent_info.csv', path.dirname(file));
    expect(await figures(file)).toEqual([
      [0, 1, 1000, 1000, null],
      [1, 1, 3000, 3000, null],
    ]);
    const { processes, notes } = await read(file);
    expect(processes.map(({ file, pid }) => [file.slice(-2), pid])).toEqual([
      ['aa', null],
      ['bb', null],
    ]);
    expect(notes).toMatch(/^notice.*without an operation: 2\.$/);
  });
});
