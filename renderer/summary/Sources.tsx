import { groups } from 'd3';
import { Check, Minus } from 'lucide-react';
import type { Coverage, ProcessView } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { Facts } from '../ui/Facts.tsx';
import { Reasons } from '../ui/Reasons.tsx';

const COVERAGE: Record<keyof Coverage, string> = {
  clock: 'Times',
  addresses: 'Addresses',
  lifetimes: 'Block lifetimes',
  requestedSizes: 'Requested sizes',
  allocatedSizes: 'Rounded sizes',
  reservedSizes: 'Reserved memory',
  streams: 'Streams',
  stacks: 'Stacks',
  accesses: 'Accesses and ordering',
};

const MOST_VALUES = 8;

/** Processes whose sources are alike. */
function SourceCard({ processes }: { processes: ProcessView[] }) {
  const { sees, formatName } = processes[0]!;
  const distinct = (pick: (process: ProcessView) => string | number | null) => {
    const values = [...new Set(processes.map(pick))].filter((value) => value !== null);
    const more = values.length > MOST_VALUES ? ` and ${values.length - MOST_VALUES} more` : '';
    return values.slice(0, MOST_VALUES).join(', ') + more;
  };
  const code = (text: string) => text && <code>{text}</code>;
  const notes = processes.flatMap((process) => process.notes).filter((note) => note.kind === 'notice');
  return (
    <section className="card" aria-label="Source">
      <h2>What the source could see</h2>
      <ul className="coverage">
        {Object.entries(COVERAGE).map(([key, label]) => {
          const seen = sees[key as keyof Coverage];
          const Icon = seen ? Check : Minus;
          return (
            <li key={key} className={seen ? 'seen' : 'muted'}>
              <Icon size={14} aria-hidden />
              {label}
              {!seen && ': no'}
            </li>
          );
        })}
      </ul>
      <Facts
        facts={[
          ['Format', formatName],
          ['File', distinct((process) => process.file)],
          ['Processes', processes.length > 1 && distinct((process) => process.name)],
          ['Process id', distinct((process) => process.pid)],
          ['Host', distinct((process) => process.host)],
          ['Command', code(distinct((process) => process.command))],
          ['Allocator settings', code(distinct((process) => process.allocatorSettings))],
          [
            'History',
            processes.some((process) => process.startsMidRun) && 'Starts mid-run: what came before may be unknown.',
          ],
        ]}
      />
      <Reasons reasons={[...new Set(notes.map((note) => note.text))]} />
    </section>
  );
}

export function Sources() {
  const { processes } = useTrace().overview;
  return groups(processes, ({ format, sees }) => JSON.stringify([format, sees])).map(([key, alike]) => (
    <SourceCard key={key} processes={alike} />
  ));
}
