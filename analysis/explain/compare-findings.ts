// Which findings one run has and another lacks.
import { compareByIdentity } from './identity.ts';
import type { Profile, ProfiledFinding } from './profile.ts';

export interface FindingChanges {
  added: ProfiledFinding[];
  resolved: ProfiledFinding[];
  /** Those that the second run lacks, but could not have shown. */
  undecided: ProfiledFinding[];
}

/** A finding shows one of its conflicts, so the other run may show another of them, or have them apart. */
function sharingNoConflict(findings: ProfiledFinding[], others: ProfiledFinding[]): ProfiledFinding[] {
  const shown = new Set(others.map(({ identity }) => identity));
  const covered = new Set(others.flatMap(({ otherIdentities }) => otherIdentities));
  return findings.filter(
    ({ identity, otherIdentities }) =>
      !covered.has(identity) && !otherIdentities.some((each) => shown.has(each) || covered.has(each)),
  );
}

export function compareFindings(before: Profile, after: Profile): FindingChanges {
  const { added, resolved } = compareByIdentity(before.findings, after.findings);
  const absent = sharingNoConflict(resolved, after.findings);
  const couldShow = ({ foundBy }: ProfiledFinding) => after.whole && after.checkedBy.includes(foundBy);
  return {
    added: sharingNoConflict(added, before.findings),
    resolved: absent.filter(couldShow),
    undecided: absent.filter((finding) => !couldShow(finding)),
  };
}
