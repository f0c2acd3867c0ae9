import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Block, Operation } from '../../analysis/records.ts';
import { ownTables, readDatabase } from '../../db/database.ts';
import { judge } from '../../service/check/verdict.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { type Batch, BatchWriter, replayBatch } from '../../service/import/record-batches.ts';
import { openTrace } from '../../service/open-trace.ts';
import { readLog } from '../bench/long-log.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';

/** Many batches; waits, and conflicts with one cause; three processes that share memory. */
const RECORDINGS = [
  'recordings/train.plain',
  '../../examples/transformers-offloaded-cache',
  'deep/ipc_bucket_acknowledged_early.bad',
].map((name) => path.join(FIXTURES, name));

const newOutput = () => path.join(temporaryFolder(), 'run.memlane');

/** `_trace` counts the commits, of which a merge makes fewer. */
async function storedRows(recording: string, threads: number): Promise<string[]> {
  const output = newOutput();
  await importTraces([recording], output, { threads });
  return readDatabase(output, output, (db) =>
    ownTables()
      .filter((table) => table !== '_trace')
      .map((table) => JSON.stringify(db.prepare(`SELECT * FROM ${table}`).raw().all())),
  );
}

async function verdictOf(recording: string, findingsOnly: boolean) {
  const trace = await openTrace([recording], { findingsOnly });
  return judge(trace, { withPeaks: true }).finally(trace.close);
}

describe.each(RECORDINGS.map((recording) => [path.basename(recording), recording]))('%s', (_, recording) => {
  it('is stored alike when it is analysed on another thread', async () => {
    expect(await storedRows(recording, 6)).toEqual(await storedRows(recording, 1));
  });

  it('gets the same verdict from a database of findings only', async () => {
    expect(await verdictOf(recording, true)).toEqual(await verdictOf(recording, false));
  });
});

it('leaves nothing after a damaged log or a cancel on two threads', async () => {
  const output = newOutput();
  const { bytes } = readLog(RECORDINGS[0]);
  const damaged = path.join(temporaryFolder(), 'damaged.mlog');
  writeFileSync(damaged, bytes.fill(0xff, bytes.length >> 1, (bytes.length >> 1) + 64));
  await expect(importTraces([damaged], output, { threads: 2 })).rejects.toThrow(`${damaged}: damaged agent log`);

  const cancel = new AbortController();
  const options = { threads: 2, signal: cancel.signal, onProgress: () => cancel.abort(new Error('cancelled')) };
  await expect(importTraces([RECORDINGS[0]], output, options)).rejects.toThrow('cancelled');
  expect(readdirSync(path.dirname(output))).toEqual([]);
});

it('carries extreme blocks, and an operation that is longer than a batch', () => {
  const block: Block = {
    ...{ id: 2 ** 32, device: -1, address: 2n ** 64n - 1n, requestedSize: null, size: 2 ** 40, pool: null },
    ...{ stream: null, registration: 'ipc', label: 'weights', preexisting: true, allocTime: 0, allocStack: 0 },
    ...{ freeTime: 2 ** 53 - 1, freeStack: 3, reusableTime: null, deferred: true, heldFor: { stream: 2, stack: 4 } },
  };
  const access = { block: block.id, offset: 0, size: 8, mode: 'read-write', evidence: 'struct-word' } as const;
  const operation: Operation = {
    ...{ id: 1, time: 5, kind: 'graph-launch', stream: 1, name: '', operator: null, stack: 1, forwardStack: 0 },
    ...{ waitsFor: null, accesses: Array(30_000).fill(access) },
  };
  const sent = [block, operation, { ...block, address: null, heldFor: null }];
  const batches: Batch[] = [];
  const writer = new BatchWriter((batch) => batches.push(structuredClone(batch)));
  for (const record of sent) writer['kind' in record ? 'operation' : 'block'](record);
  writer.flush();

  const received: unknown[] = [];
  const keep = (record: unknown) => void received.push(record);
  for (const batch of batches) replayBatch(batch, { block: keep, operation: keep });
  expect(JSON.stringify(received[1])).toBe(JSON.stringify(operation));
  expect([received[0], received[2]]).toEqual([sent[0], sent[2]]);
});
