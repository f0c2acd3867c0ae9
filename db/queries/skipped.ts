// Files that an import did not read. Each reason is one notice, which names them.
import { formatCount } from '../../analysis/units.ts';
import type { Overview } from './trace-source.ts';

const PREFIX = 'Skipped ';
const NAMES_LISTED = 100;

export function skippedNotices(files: readonly { name: string; reason: string }[]): string[] {
  return [...Map.groupBy(files, ({ reason }) => reason)].map(([reason, alike]) => {
    const names = alike.slice(0, NAMES_LISTED).map(({ name }) => name);
    const more = alike.length > names.length ? ` and ${formatCount(alike.length - names.length)} more` : '';
    return `${PREFIX}${names.join(', ')}${more}: ${reason}`;
  });
}

export function skippedIn({ processes }: Overview): string[] {
  return processes.flatMap(({ notes }) =>
    notes.filter(({ kind, text }) => kind === 'notice' && text.startsWith(PREFIX)).map(({ text }) => text),
  );
}
