import { isatty } from 'node:tty';
import type { Recording } from '../service/record/start-recording.ts';

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;

export async function waitForwardingSignals(recording: Recording): Promise<number> {
  const forward = (signal: NodeJS.Signals) => {
    // A terminal sends these to the command too.
    const typed = (signal === 'SIGINT' || signal === 'SIGQUIT') && (isatty(0) || isatty(2));
    if (!typed) recording.signal(signal);
  };
  SIGNALS.forEach((signal) => process.on(signal, forward));
  return recording.exited.finally(() => SIGNALS.forEach((signal) => process.off(signal, forward)));
}
