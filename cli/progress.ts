import { SingleBar } from 'cli-progress';
import type { Progress } from '../service/progress.ts';

const QUIET_MS = 300;

/** A bar on stderr, if that is a terminal and the work is not over in a moment. `stop` erases it. */
export function progressBar(label: string): { update(progress: Progress): void; stop(): void } {
  const started = performance.now();
  let bar: SingleBar | undefined;
  return {
    update({ done, total }) {
      if (!process.stderr.isTTY || performance.now() - started < QUIET_MS) return;
      if (!bar) {
        bar = new SingleBar({ format: `${label} [{bar}] {percentage}%`, clearOnComplete: true, linewrap: true });
        bar.start(total, done);
      }
      bar.update(done);
    },
    stop() {
      bar?.stop();
      bar = undefined;
    },
  };
}
