// Failed requests that a source only counts. Without a size or a moment they are no rows of `ooms`.
import type { OutOfMemory } from '../../../analysis/job/job.ts';
import { idRange } from '../../ids.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { Member } from './roster.ts';

/** The process went on, since it printed the count afterwards and no error follows. */
export function countedFailures({ driver }: StoredTrace, { id, name, exitStatus }: Member): OutOfMemory[] {
  return driver
    .all<{ device: number; count: number }>(
      'SELECT device, count FROM _oom_count WHERE id BETWEEN ? AND ?',
      ...idRange(id),
    )
    .map(({ device, count }) => ({
      process: name,
      processId: id,
      device,
      count,
      survived: true,
      then: 'went-on',
      exitStatus,
      requestBytes: null,
      name: null,
      site: null,
      time: 0,
    }));
}
