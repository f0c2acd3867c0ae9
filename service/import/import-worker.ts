// Imports one file at a time, each into a database of its own.
import { parentPort } from 'node:worker_threads';
import { createDatabase } from '../../db/database.ts';
import { importFile, type ImportMethod } from './import-file.ts';

export interface ImportJob {
  input: string;
  output: string;
  method: ImportMethod;
}

export type WorkerMessage = { bytesRead: number } | { nothingRecorded: string | null };

const post = (message: WorkerMessage) => parentPort!.postMessage(message);

// A failure is left unhandled, which ends the thread and hands its error to the pool.
parentPort!.on('message', async ({ input, output, method }: ImportJob) => {
  const db = createDatabase(output);
  const onProgress = (bytesRead: number) => post({ bytesRead });
  post({ nothingRecorded: await importFile(db, input, { ...method, onProgress }).finally(() => db.close()) });
});
