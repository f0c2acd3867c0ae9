import { useTrace } from '../state/context.ts';
import { findProcess } from '../state/devices.ts';
import { formatCount, plural } from '../ui/format.ts';

interface OccurrencesProps {
  of: { kind: string; count: number; processes: number[] };
  /** Follows the count. */
  note?: string;
}

/** A kind, how often it came up, and in which ranks. */
export function Occurrences({ of: { kind, count, processes }, note = '' }: OccurrencesProps) {
  const { overview } = useTrace();
  const ranks = processes.map((id) => findProcess(overview, id)?.name);
  return (
    <span className="muted" title={ranks.join(', ')}>
      <code>{kind}</code>
      {count > 1 && ` · ${formatCount(count)} times${note}`}
      {overview.processes.length > 1 &&
        ` · in ${ranks.length > 2 ? plural(ranks.length, 'rank') : ranks.join(' and ')}`}
    </span>
  );
}
