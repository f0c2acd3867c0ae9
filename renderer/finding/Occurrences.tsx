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
  const own = processes.map((id) => findProcess(overview, id));
  const names = own.map((process) => process?.name);
  const ranks = new Set(own.flatMap((process) => process?.rank ?? []));
  const several = ranks.size === own.length ? plural(own.length, 'rank') : plural(own.length, 'process', 'processes');
  return (
    <span className="muted" title={names.join(', ')}>
      <code>{kind}</code>
      {count > 1 && ` · ${formatCount(count)} times${note}`}
      {overview.processes.length > 1 && ` · in ${own.length > 2 ? several : names.join(' and ')}`}
    </span>
  );
}
