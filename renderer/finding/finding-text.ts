import { describeConfirmation } from '../../analysis/confirmation.ts';
import type { FindingView } from '../../db/queries/trace-source.ts';
import { fullLocation } from '../ui/format.ts';
import { actorOf, SIDES } from './kinds.ts';

/** A finding as plain text, for a screen reader. */
export function findingText(finding: FindingView): string {
  const sides = SIDES.flatMap((side, index) => {
    const { operation, role, known, site } = finding[side];
    return [
      `${index + 1}. ${operation} (${actorOf(finding, side)}) ${role}${known ? ` (${known})` : ''}`,
      site && `   ${fullLocation(site)} in ${site.function}`,
      site?.source && `     ${site.source.trim()}`,
    ];
  });
  const lines = [
    `${finding.severity}[${finding.kind}]: ${finding.message}`,
    finding.bytes && `Bytes: ${finding.bytes}`,
    ...sides,
    finding.confirmation && `Rerun: ${describeConfirmation(finding.confirmation)}`,
    `Fix: ${finding.fix}`,
  ];
  return lines.filter(Boolean).join('\n');
}
