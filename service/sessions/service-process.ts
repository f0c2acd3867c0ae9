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
  const { post, on, exitStatus, kill } = fork({ ...process.env, TMPDIR: scratch, TEMP: scratch, TMP: scratch });
  const call = createBirpc<TraceService, Partial<ServiceEvents>>(events, { post, on, timeout: -1 });
  return {
    call,
    exited: exitStatus.then((status) => {
      call.$close(new Error(`The process that reads the trace stopped unexpectedly (status ${status}).`));
    }),
    kill(reason) {
      call.$close(reason);
      kill();
    },
  };
}
