import { constants } from 'node:os';
import type { Ranks } from '../analysis/job/ranks.ts';
import type { ImportOptions } from '../service/import/import-traces.ts';
import { openTrace, type OpenTrace, type WithTrace } from '../service/open-trace.ts';
import type { WorkOptions } from '../service/progress.ts';
import { honourNohup } from '../service/record/launch.ts';
import { progressBar } from './progress.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs a command's work with a progress bar. On Ctrl-C the bar is erased and the process exits with the usual
 * status, which removes its scratch folders. `restoreSignals` lets Ctrl-C kill code that never yields.
 */
export async function withProgress<T>(
  work: (options: WorkOptions, controls: { stopBar(): void; restoreSignals(): void }) => Promise<T>,
): Promise<T> {
  const bar = progressBar('Importing');
  const exit = (signal: (typeof SIGNALS)[number]) => {
    bar.stop();
    process.exit(128 + constants.signals[signal]);
  };
  const restoreSignals = () => SIGNALS.forEach((signal) => process.off(signal, exit));
  for (const signal of SIGNALS) process.on(signal, exit);
  honourNohup();
  try {
    return await work({ onProgress: bar.update }, { stopBar: bar.stop, restoreSignals });
  } finally {
    bar.stop();
    restoreSignals();
  }
}

/**
 * Opens a command's TRACE, with a progress bar and a clean Ctrl-C, and closes it after `use`.
 *
 * While `use` runs, Ctrl-C ends the process at once, even inside a long query; to leave nothing behind, a temporary
 * database loses its name first. Pass `keepFile` to use `databasePath`: Ctrl-C then waits for the next `await`.
 */
export function withTrace<T>(
  paths: string | readonly string[],
  use: (trace: OpenTrace) => T | Promise<T>,
  { keepFile = false, ...what }: { keepFile?: boolean } & Pick<ImportOptions, 'findingsOnly' | 'ranks'> = {},
): Promise<T> {
  return withProgress(async (options, { stopBar, restoreSignals }) => {
    const trace = await openTrace([paths].flat(), { ...options, ...what });
    stopBar();
    if (!keepFile) {
      trace.removeTemporaryFiles();
      restoreSignals();
    }
    try {
      return await use(trace);
    } finally {
      trace.close();
    }
  });
}

/** As `withTrace`, for the ranks that `--rank` names. */
export const withRanks =
  (ranks: Ranks | undefined): WithTrace =>
  (paths, use, options) =>
    withTrace(paths, use, { ...options, ranks });
