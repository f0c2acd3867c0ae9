import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { createBirpc, type BirpcReturn } from 'birpc';
import type { Channel, ServiceEvents, TraceService } from './trace-service.ts';

/** A process that runs `serveTrace`, as its host has started it. */
export interface Child extends Channel {
  exitStatus: Promise<number | null>;
  /** Ends it at once, whatever it is doing. */
  kill(): void;
}

export type Fork = (env: NodeJS.ProcessEnv) => Child;

export interface ServiceProcess {
  call: BirpcReturn<TraceService, Partial<ServiceEvents>>;
  /** Ends it at once, even in the middle of a query. Unanswered calls fail with `reason`. */
  kill(reason: Error): void;
  exited: Promise<void>;
}

/** Its temporary files go to `scratch`, so that none outlive it when it is killed. */
export function startService(fork: Fork, scratch: string, events: Partial<ServiceEvents> = {}): ServiceProcess {
  // A process that has to kill itself says why in this file, since it can no longer send a message.
  const lastWords = path.join(scratch, randomUUID());
  const own = { TMPDIR: scratch, TEMP: scratch, TMP: scratch, MEMLANE_LAST_WORDS: lastWords };
  const { post, on, exitStatus, kill } = fork({ ...process.env, ...own });
  const call = createBirpc<TraceService, Partial<ServiceEvents>>(events, { post, on, timeout: -1 });
  return {
    call,
    exited: exitStatus.then(async (status) => {
      const unexplained = `The process that reads the trace stopped unexpectedly (status ${status}).`;
      call.$close(new Error(await readFile(lastWords, 'utf8').catch(() => unexplained)));
    }),
    kill(reason) {
      call.$close(reason);
      kill();
    },
  };
}
