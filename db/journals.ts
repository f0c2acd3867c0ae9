// Journals wait in the database, some hundred entries a row, until the other processes of their run are there.
import type { Journal, JournalEntry } from '../analysis/run/journal.ts';
import type { Connection } from './database.ts';
import { globalId, idRange } from './ids.ts';
import type { ProcessScope } from './write/scope.ts';

const ENTRIES_PER_ROW = 256;

export class JournalRows {
  private readonly scope: ProcessScope;
  private entries: JournalEntry[] = [];
  private rows = 0;

  constructor(scope: ProcessScope) {
    this.scope = scope;
  }

  add(entry: JournalEntry): void {
    const { tables, process } = this.scope;
    this.entries.push(entry.type === 'call' ? this.withStoredIds(entry) : entry);
    if (this.entries.length < ENTRIES_PER_ROW && entry.type !== 'end') return;
    tables.get('_journal').add(globalId(process, ++this.rows), JSON.stringify(this.entries));
    this.entries = [];
  }

  private withStoredIds(call: Extract<JournalEntry, { type: 'call' }>): JournalEntry {
    const { declared } = this.scope;
    const [stack = 0, forwardStack = 0, workStack = 0] = [call.stack, call.forwardStack, call.workStack].map(
      (id) => declared.stack(id) ?? 0,
    );
    return { ...call, stream: declared.stream(call.stream), stack, forwardStack, workStack };
  }
}

/** Empty for a process that has none. */
export function storedJournal(db: Connection, process: number): Journal {
  const next = db.prepare<number[], { id: number; entries: string }>(
    'SELECT id, entries FROM _journal WHERE id > ? AND id <= ? ORDER BY id LIMIT 1',
  );
  const [first, last] = idRange(process);
  return {
    *[Symbol.iterator]() {
      for (let row = next.get(first, last); row; row = next.get(row.id, last)) yield* JSON.parse(row.entries);
    },
  };
}

export function dropJournal(db: Connection, process: number): void {
  db.prepare('DELETE FROM _journal WHERE id BETWEEN ? AND ?').run(...idRange(process));
}

/** Whether a process shares memory with one that it has not been compared with. */
export const hasJournals = (db: Connection): boolean => db.prepare('SELECT 1 FROM _journal').get() !== undefined;
