// Failed requests that a source only counts. Without a size or a moment they are no rows of `ooms`, but a notice.
import type { OutOfMemory } from '../../../analysis/job/job.ts';
import type { Member } from './roster.ts';

/** As the reader of PyTorch's logs words it. */
const NOTICE = /^PyTorch's summary of GPU (\d+) counts ([\d,]+) failed requests?\b/;

/** The process went on, since it printed the count afterwards and no error follows. */
export function countedFailures({ id, name, notes, exitStatus }: Member): OutOfMemory[] {
  return notes.flatMap(({ text }) => {
    const [, device, count] = NOTICE.exec(text) ?? [];
    if (count === undefined) return [];
    return {
      ...{ process: name, processId: id, device: Number(device), survived: true, then: 'went-on', exitStatus },
      ...{ count: Number(count.replaceAll(',', '')), requestBytes: null, name: null, site: null, time: 0 },
    } satisfies OutOfMemory;
  });
}
