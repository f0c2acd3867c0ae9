import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { ImportJob, WorkerMessage } from './import-worker.ts';
import { workerFile } from '../paths.ts';

export interface PoolJob extends ImportJob {
  onProgress(bytesRead: number): void;
  /** Set to the result of `importFile`. */
  nothingRecorded: string | null;
}

/** Runs the jobs on `threads` threads. The first failure stops them all; none is left running either way. */
export async function importInParallel(jobs: PoolJob[], threads: number, signal?: AbortSignal): Promise<void> {
  const waiting = [...jobs];
  const workers = Array.from({ length: threads }, () => new Worker(workerFile(import.meta, 'import-worker')));

  async function drain(worker: Worker): Promise<void> {
    for (let job = waiting.shift(); job; job = waiting.shift()) {
      worker.postMessage({ input: job.input, output: job.output, method: job.method } satisfies ImportJob);
      for await (const [message] of on(worker, 'message', { signal }) as AsyncIterable<[WorkerMessage]>) {
        if ('nothingRecorded' in message) {
          job.nothingRecorded = message.nothingRecorded;
          break;
        }
        job.onProgress(message.bytesRead);
      }
    }
  }

  try {
    await Promise.all(workers.map(drain));
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    waiting.length = 0;
    await Promise.all(workers.map((worker) => worker.on('error', () => {}).terminate()));
  }
}
