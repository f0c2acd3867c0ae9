// A trace's findings as `diff` compares them, and the means by which it was checked.
import { findingIdentity } from '../../../analysis/explain/identity.ts';
import type { Means, Profile } from '../../../analysis/explain/profile.ts';
import { findings } from '../findings.ts';
import { isSanitizer, members } from '../job/roster.ts';
import { sharedMemoryChecked } from '../ledger/ledger.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { FindingView } from '../trace-source.ts';

function meansOf(trace: StoredTrace, { kind, processes, earlier, later }: FindingView): Means {
  if (kind === 'shared-memory-race') return 'racecheck';
  const process = members(trace).get(processes[0]!)!;
  if (!process.sees.accesses) return isSanitizer(process) ? 'sanitizer' : 'calls';
  return process.sees.deep && [earlier, later].some(({ known }) => known === 'observed') ? 'deep' : 'recording';
}

/** Of one process, or else of all. */
export function profileFindings(trace: StoredTrace, process?: number): Pick<Profile, 'findings' | 'checkedBy'> {
  const all = [...members(trace).values()];
  const checkedBy = new Set(findings(trace).map((finding) => meansOf(trace, finding)));
  if (all.some(({ sees }) => sees.accesses)) checkedBy.add('recording');
  if (all.some(({ sees }) => sees.deep)) checkedBy.add('deep');
  if (sharedMemoryChecked(trace)) checkedBy.add('racecheck');
  return {
    checkedBy: [...checkedBy],
    findings: findings(trace)
      .filter((finding) => process === undefined || finding.processes.includes(process))
      .map((finding) => {
        const { id, kind, severity, message, earlier, later, cause } = finding;
        const identity = findingIdentity(finding);
        const conflicts = new Set(cause?.covers.map(findingIdentity));
        conflicts.delete(identity);
        return {
          ...{ id, identity, otherIdentities: [...conflicts], foundBy: meansOf(trace, finding) },
          ...{ kind, severity, message, site: later.site ?? earlier.site },
        };
      }),
  };
}
