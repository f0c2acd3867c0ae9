// The ledger's tally: how the accesses that were judged are known, and which guesses were not judged.
import type { LedgerView } from '../../db/queries/trace-source.ts';
import { GRADE_MEANINGS } from '../finding/kinds.ts';
import { formatCount } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Reasons } from '../ui/Reasons.tsx';
import './unseen.css';

const GRADES = ['observed', 'declared', 'guessed'] as const;

const BLIND_SPOTS = [
  'A reuse is found only if this run reused those bytes.',
  'Races inside a kernel need `memlane record --racecheck`.',
];

function Counts({ title, rows }: { title: string; rows: { name: string; count: number; meaning: string }[] }) {
  if (rows.length === 0) return null;
  return (
    <tbody>
      <tr>
        <th colSpan={3} scope="rowgroup">
          <h3>{title}</h3>
        </th>
      </tr>
      {rows.map(({ name, count, meaning }) => (
        <tr key={name}>
          <th scope="row">{name}</th>
          <td className="evidence-count">{formatCount(count)}</td>
          <td className="muted">
            <Prose text={meaning} />
          </td>
        </tr>
      ))}
    </tbody>
  );
}

export function Evidence({ evidence }: Pick<LedgerView, 'evidence'>) {
  return (
    <section className="evidence" aria-label="Evidence">
      {evidence && (
        <table>
          <Counts
            title="Accesses that were checked"
            rows={GRADES.map((name) => ({ name, count: evidence[name], meaning: GRADE_MEANINGS[name] }))}
          />
          <Counts
            title="Guesses that were set aside"
            rows={evidence.setAside.map(({ heuristic, count, reason }) => ({
              name: heuristic,
              count,
              meaning: reason,
            }))}
          />
        </table>
      )}
      <h3>What no recording shows</h3>
      <Reasons reasons={BLIND_SPOTS} />
    </section>
  );
}
