import { constants } from 'node:os';
import type { ImportOptions } from './import-traces.ts';
import { progressBar } from './progress.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs a command's work with a progress bar. On Ctrl-C the bar is erased and the process exits with the usual
 * status, which removes its scratch folders. `restoreSignals` lets Ctrl-C kill code that never yields.
 */
export async function withProgress<T>(
  work: (options: ImportOptions, controls: { stopBar(): void; restoreSignals(): void }) => Promise<T>,
): Promise<T> {
  const bar = progressBar('Importing');
  const exit = (signal: (typeof SIGNALS)[number]) => {
    bar.stop();
    process.exit(128 + constants.signals[signal]);
  };
  const restoreSignals = () => SIGNALS.forEach((signal) => process.off(signal, exit));
  for (const signal of SIGNALS) process.on(signal, exit);
  try {
    return await work({ onProgress: bar.update }, { stopBar: bar.stop, restoreSignals });
  } finally {
    bar.stop();
    restoreSignals();
  }
}
