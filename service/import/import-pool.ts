import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { importPart, type PartOutcome } from './import-file.ts';
import type { ImportJob, WorkerMessage } from './import-worker.ts';
import { workerFile } from '../paths.ts';

export interface PoolJob extends ImportJob {
  onProgress(bytesRead: number): void;
}

async function outcomeFrom(worker: Worker, job: PoolJob, signal?: AbortSignal): Promise<PartOutcome> {
  worker.postMessage({ input: job.input, output: job.output, method: job.method } satisfies ImportJob);
  const messages = on(worker, 'message', { signal }) as AsyncIterableIterator<[WorkerMessage]>;
  for await (const [message] of messages) {
    if (!('bytesRead' in message)) return message;
    job.onProgress(message.bytesRead);
  }
  throw new Error('an importing thread ended early');
}

/**
 * Yields the jobs' outcomes in order, while later ones go on. With one thread, each runs when it is asked for. None is
 * left running once the caller stops or one fails.
 */
export async function* importParts(
  jobs: PoolJob[],
  threads: number,
  signal?: AbortSignal,
): AsyncGenerator<PartOutcome> {
  if (threads <= 1) {
    for (const { input, output, method, onProgress } of jobs)
      yield await importPart(input, output, { ...method, signal, onProgress });
    return;
  }
  const all = jobs.map((job) => ({ job, ...Promise.withResolvers<PartOutcome>() }));
  const waiting = [...all];
  const workers = Array.from({ length: threads }, () => new Worker(workerFile(import.meta, 'import-worker')));

  async function drain(worker: Worker): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift())
      next.resolve(await outcomeFrom(worker, next.job, signal));
  }

  Promise.all(workers.map(drain)).catch((error: unknown) => all.forEach(({ reject }) => reject(error)));
  for (const { promise } of all) promise.catch(() => {});
  try {
    for (const { promise } of all) yield await promise;
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    waiting.length = 0;
    await Promise.all(workers.map((worker) => worker.on('error', () => {}).terminate()));
  }
}
