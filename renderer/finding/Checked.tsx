// What was and was not checked.
import { sum } from 'd3';
import { CircleCheck, CircleHelp } from 'lucide-react';
import { useTrace } from '../state/context.ts';
import { plural } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { EmptyState } from '../ui/states.tsx';
import './finding.css';
import { verdictOf } from './verdict.ts';

export function Reasons({ reasons }: { reasons: string[] }) {
  if (reasons.length === 0) return null;
  return (
    <ul className="reasons">
      {reasons.map((reason, index) => (
        <li key={index}>
          <Prose text={reason} />
        </li>
      ))}
    </ul>
  );
}

export function useCheckedSentence(): string {
  const { overview, findings } = useTrace();
  if (verdictOf(overview, findings).checked === 'none') {
    return 'This trace can neither show a race nor rule one out.';
  }
  const lanes = overview.lanes.filter((lane) =>
    overview.processes.some((p) => p.id === lane.process && p.sees.accesses),
  );
  const calls = plural(
    sum(lanes, (lane) => lane.operations),
    'call',
  );
  const blocks = plural(
    sum(lanes, (lane) => lane.blocks),
    'block',
  );
  const streams = lanes.filter((lane) => lane.stream !== null && lane.operations > 0).length;
  const where = streams > 0 ? ` on ${plural(streams, 'stream')}` : '';
  return `${blocks} and ${calls}${where} were checked for unsafe reuse, frees in flight, use after free or before allocation, stale graph pointers, mismatched releases and races between streams.`;
}

const BLIND_SPOTS = [
  'Plain reads and writes by the host, and pointers held in device memory, are out of sight.',
  'A reuse is found only if this run reused those bytes.',
  'Races inside a kernel need `memlane record --racecheck`.',
];

export function NoFindings() {
  const { overview, findings } = useTrace();
  const { checked, text, tone } = verdictOf(overview, findings);
  return (
    <EmptyState icon={tone === 'ok' ? CircleCheck : CircleHelp} title={text} reason={useCheckedSentence()}>
      <div className="no-findings">
        {overview.notChecked.length > 0 && <h3>{checked === 'none' ? 'Why not' : 'Not checked'}</h3>}
        <Reasons reasons={overview.notChecked} />
        {checked !== 'none' && (
          <>
            <h3>What no recording shows</h3>
            <Reasons reasons={BLIND_SPOTS} />
          </>
        )}
      </div>
    </EmptyState>
  );
}
