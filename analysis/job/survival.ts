// Whether a program outlived its last failed request.
import type { OutOfMemory } from './job.ts';

/** Handlers and other threads may allocate or launch a little as a program goes down. This much is no clean-up. */
const SUBSTANTIAL_WORK = 100;

export interface AfterFailure {
  /** Allocations and kernels that follow it. */
  work: number;
  /** The call that failed later succeeded. */
  retried: boolean;
  exitStatus: number | null;
  killed: boolean;
}

export function survivalOf({
  work,
  retried,
  exitStatus,
  killed,
}: AfterFailure): Pick<OutOfMemory, 'survived' | 'then'> {
  const endedBadly = killed || (exitStatus ?? 0) !== 0;
  if (retried || work >= (endedBadly ? SUBSTANTIAL_WORK : 1)) return { survived: true, then: 'went-on' };
  if (exitStatus !== null) return { survived: exitStatus === 0, then: 'exited' };
  return { survived: false, then: killed ? 'killed' : 'nothing' };
}
