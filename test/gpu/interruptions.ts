// The part of the conformance suite in which a real program forks, is killed, or fills the disk.
import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { builtFile, PACKAGE_ROOT } from '../../service/paths.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { withSmallDisk } from '../support/small-disk.ts';

const STEPS = 60_000;
const SUM = String((STEPS * (STEPS - 1)) / 2);

const recordInto = (folder: string, interruption = '') =>
  `${builtFile('agent/memlane-run')} -o ${folder} -- python ${import.meta.dirname}/interrupted.py ${STEPS} ${interruption}`;

function outcome([file, args]: [string, string[]], logs: string) {
  const { status, stdout } = spawnSync(file, args, { encoding: 'utf8' });
  const ask = (command: string) =>
    JSON.parse(
      spawnSync(process.execPath, [`${PACKAGE_ROOT}/bin/memlane.js`, command, logs, '--json']).stdout.toString(),
    );
  const { notChecked, findings } = ask('check');
  return {
    status,
    printed: stdout.trim(),
    findings: findings.length,
    cutShort: notChecked.some((reason: string) => reason.includes('cut short')),
    allocations: ask('summary').devices[0].allocations,
  };
}

export function checkInterruptions() {
  const scratch = scratchFolder();
  const [forked, killed, small, kept] = Array.from({ length: 4 }, () => mkdtempSync(`${scratch.path}/`));
  const finished = { status: 0, printed: SUM, findings: 0, cutShort: false, allocations: STEPS + 1 };
  const fullDisk = outcome(withSmallDisk(small, `${recordInto(small)} && cp ${small}/*.mlog ${kept}`), kept);
  const results = {
    forks: [outcome(['sh', ['-c', recordInto(forked, 'fork')]], forked), finished],
    'is killed': [
      outcome(['sh', ['-c', recordInto(killed, 'kill')]], killed),
      { status: 137, printed: '', findings: 0, cutShort: true, allocations: STEPS / 2 + 1 },
    ],
    'fills the disk': [
      {
        ...fullDisk,
        allocations: fullDisk.allocations > 1000 && fullDisk.allocations < STEPS ? 'some' : 'none or all',
      },
      { ...finished, cutShort: true, allocations: 'some' },
    ],
  };
  scratch.remove();
  return Object.entries(results).map(([what, [seen, expected]]) => ({
    name: `a program that ${what}`,
    faults: isDeepStrictEqual(seen, expected) ? [] : [JSON.stringify(seen)],
  }));
}
