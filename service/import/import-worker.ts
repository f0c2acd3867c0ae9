// Imports one file at a time, each into a database of its own.
import { parentPort } from 'node:worker_threads';
import { importPart, type ImportMethod, type PartOutcome } from './import-file.ts';

export interface ImportJob {
  input: string;
  output: string;
  method: ImportMethod;
}

export type WorkerMessage = { bytesRead: number } | PartOutcome;

const post = (message: WorkerMessage) => parentPort!.postMessage(message);

// Any other failure than a file's is left unhandled, which ends the thread and hands its error to the pool.
parentPort!.on('message', async ({ input, output, method }: ImportJob) => {
  const onProgress = (bytesRead: number) => post({ bytesRead });
  post(await importPart(input, output, { ...method, onProgress }));
});
