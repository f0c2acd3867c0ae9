// `explain` lists a line's backward pass and workspaces apart, and counts the packages that a line calls as that line.
// So its owners also carry the figure that every other view gives for their line.
import type { DeviceAnswers, Owner } from '../../../analysis/explain/answers.ts';
import { formatBytes } from '../../../analysis/units.ts';
import { lineKey, ownersAt } from '../owners.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';

export function withWholeLines(trace: StoredTrace, device: DeviceView, answers: DeviceAnswers): DeviceAnswers {
  function beside<Part extends { time: number; owners: Owner[] }>(part: Part): Part {
    const lines = new Map(ownersAt(trace, device, part.time).map((line) => [lineKey(line), line.bytes]));
    const owners = part.owners.map((owner) => {
      const lineBytes = (owner.site && lines.get(lineKey(owner.site))) ?? owner.bytes;
      return formatBytes(lineBytes) === formatBytes(owner.bytes) ? owner : { ...owner, lineBytes };
    });
    return { ...part, owners };
  }
  return { ...answers, peak: answers.peak && beside(answers.peak), ooms: answers.ooms.map(beside) };
}
