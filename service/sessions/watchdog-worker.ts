// A thread that ends its process, since the main thread cannot be reached while SQLite runs a query.
import { writeFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';

export interface Watch {
  maxBytes: number;
  /** Where to say why the process ended, and the words for too much memory. */
  lastWordsFile: string;
  tooLarge: string;
}

const INTERVAL_MS = 10;

const { maxBytes, lastWordsFile, tooLarge } = workerData as Watch;
const host = process.ppid;
let timer: NodeJS.Timeout | undefined;

function look(): void {
  // A host that was killed can no longer enforce the limit of time.
  if (process.memoryUsage.rss() <= maxBytes && process.ppid === host) return;
  try {
    writeFileSync(lastWordsFile, tooLarge);
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

parentPort!.on('message', (isRunning: boolean) => {
  clearInterval(timer);
  if (isRunning) timer = setInterval(look, INTERVAL_MS);
});
parentPort!.postMessage('ready');
