// An import on two threads: another reads and analyses the log while this one stores it.
import { on } from 'node:events';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { FORMATS } from '../../collector/formats/index.ts';
import type { ReadOptions } from '../../collector/read-trace.ts';
import type { Connection } from '../../db/database.ts';
import { ingestAnalysed, processCount, type AnalysedProcess, type IngestOptions } from '../../db/ingest.ts';
import { workerFile } from '../paths.ts';
import type { AnalysisJob, AnalysisMessage } from './analysis-worker.ts';
import { keepLog } from './keep-log.ts';
import { replayBatch } from './record-batches.ts';

/** As `importFile`, with the same result, for an agent log. */
export async function importLongLog(
  db: Connection,
  path: string,
  options: ReadOptions & IngestOptions,
): Promise<string | null> {
  const { signal, onProgress, findingsOnly = false } = options;
  const backlog = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const workerData: AnalysisJob = { path, scratch: dirname(db.name), findingsOnly, backlog };
  const worker = new Worker(workerFile(import.meta, 'analysis-worker'), { workerData });
  const ended = new AbortController();
  let stored!: AnalysedProcess;
  let keeping: Promise<void> | undefined;
  try {
    for await (const [message] of on(worker, 'message', { signal }) as AsyncIterable<[AnalysisMessage]>) {
      if ('batch' in message) {
        replayBatch(message.batch, stored.sink);
        Atomics.sub(backlog, 0, 1);
        Atomics.notify(backlog, 0);
      } else if ('bytesRead' in message) {
        onProgress?.(message.bytesRead);
      } else if ('process' in message) {
        const log = { path, firstName: message.process.firstName, process: processCount(db) };
        stored = ingestAnalysed(db, FORMATS, message.process, options);
        if (!findingsOnly) keeping = keepLog(db, log, ended.signal);
        // Its failure is told below, unless the reader has found a better reason by then.
        keeping?.catch(() => {});
      } else if ('result' in message) {
        await keeping;
        stored.finish(message.result);
        break;
      } else {
        return message.nothingRecorded;
      }
    }
    return null;
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    ended.abort();
    await Promise.allSettled([keeping, worker.on('error', () => {}).terminate()]);
  }
}
