import { afterAll, beforeAll, expect, it } from 'vitest';
import { only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, named, record, removeFolders } from './harness.ts';

afterAll(removeFolders);

async function accessesOf(scenario: string): Promise<string[][]> {
  return only((await record(scenario)).events, 'work').map(({ accesses }) =>
    accesses.map(({ address, size, evidence, remark }) => `${named(address)} ${size} ${remark ?? evidence}`),
  );
}

describeNeeding(['cuda-headers', 'python'], 'addresses that reach a kernel indirectly', () => {
  beforeAll(buildAgentAndMock, 600_000);

  it('are found in tensor maps: alone, in a struct, patched and moved, but not in other bytes', async () => {
    expect(await accessesOf('tensorMaps')).toEqual([
      ['A 224 descriptor'],
      ['C null struct-word', 'B 160 descriptor'],
      ['A 224 descriptor'],
      ['C 224 descriptor'],
      ['C null struct-word'],
    ]);
  });

  it('are remembered for a tensor map in use, and forgotten for an idle one', async () => {
    const used = ['A 32 descriptor'];
    expect(await accessesOf('manyTensorMaps')).toEqual([used, used, used, ['B null struct-word']]);
  });

  it('are read from small uploads that hold nothing else', async () => {
    const copies = only((await record('pointerTables')).events, 'work');
    expect(copies.map(({ table }) => table?.map(named).join(' ') ?? '')).toEqual(['B C+8 B', 'C', '', '', '', '', '']);
    expect(copies.map(({ accesses }) => accesses.length)).toEqual([1, 2, 1, 1, 1, 1, 2]);
  });

  it('are not read from pinned memory in a deep recording', async () => {
    const copies = only((await record('pointerTables', { flags: ['--deep'] })).events, 'work');
    expect(copies.slice(0, 2).map(({ table }) => table?.length)).toEqual([3, undefined]);
  });
});
