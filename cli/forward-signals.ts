import type { Recording } from '../service/record/start-recording.ts';

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;

export async function waitForwardingSignals(recording: Recording): Promise<number> {
  // The runner knows which of them the command has had already.
  const forward = (signal: NodeJS.Signals) => recording.signal(signal);
  SIGNALS.forEach((signal) => process.on(signal, forward));
  return recording.exited.finally(() => SIGNALS.forEach((signal) => process.off(signal, forward)));
}
