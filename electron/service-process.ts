import { createBirpc, type BirpcReturn } from 'birpc';
import { utilityProcess } from 'electron';
import { builtFile } from '../service/paths.ts';
import type { ServiceEvents, TraceService } from './trace-service.ts';

/** A running copy of trace-service.ts. */
export interface ServiceProcess {
  call: BirpcReturn<TraceService, Partial<ServiceEvents>>;
  /** Ends it at once, even in the middle of a query. Unanswered calls fail with `reason`. */
  kill(reason: Error): void;
  exited: Promise<void>;
}

/** Its temporary files go to `scratch`, so that none outlive it when it is killed. */
export function startService(scratch: string, events: Partial<ServiceEvents> = {}): ServiceProcess {
  const child = utilityProcess.fork(builtFile('trace-service.js'), [], {
    serviceName: 'Memlane trace',
    env: { ...process.env, TMPDIR: scratch, TEMP: scratch, TMP: scratch },
  });
  const call = createBirpc<TraceService, Partial<ServiceEvents>>(events, {
    post: (message) => child.postMessage(message),
    on: (listener) => child.on('message', listener),
    timeout: -1,
  });
  const exited = new Promise<void>((resolve) => {
    child.once('exit', (status) => {
      call.$close(new Error(`The process that reads the trace stopped unexpectedly (status ${status}).`));
      resolve();
    });
  });
  const forceKill = () => {
    try {
      if (child.pid) process.kill(child.pid, 'SIGKILL');
    } catch {
      // It has already gone.
    }
  };
  return {
    call,
    exited,
    kill(reason) {
      call.$close(reason);
      if (child.pid) forceKill();
      else child.once('spawn', forceKill);
    },
  };
}
