// Compares the processes of a database that share memory, and stores what that finds.
import { compareRun } from '../analysis/run/compare.ts';
import type { Journal } from '../analysis/run/journal.ts';
import { linkRuns, type Run } from '../analysis/run/links.ts';
import type { RunFinding, RunUnseen, RunVerdict } from '../analysis/run/verdicts.ts';
import { formatAddress } from '../analysis/units.ts';
import type { Connection } from './database.ts';
import { globalId, ID_SPAN } from './ids.ts';
import { processCount } from './ingest.ts';
import { dropJournal, storedJournal } from './journals.ts';
import { Tables, type Value } from './write/tables.ts';

/** These local ids lie above those of a process's own analysis, and below those of an import's notices. */
const [FIRST_ID, LAST_ID] = [ID_SPAN * 0.8, ID_SPAN * 0.9 - 1];
const TABLES = ['_finding', '_unseen', '_unseen_site', '_set_aside', '_note'] as const;

/** Returns the row's local id. */
type AddRow = (table: (typeof TABLES)[number], process: number, ...values: Value[]) => number;

/** How a row of `owner` refers to a row of `process`. */
const from = (owner: number, process: number, local: number | null) =>
  local ? local + (process - owner) * ID_SPAN : null;

function addFinding(add: AddRow, finding: RunFinding): void {
  const { kind, severity, count, message, fix, edit, device, address, size, earlier, later } = finding;
  const sides = [earlier, later].map((side) => {
    const [stream, stack, forwardStack, block] = [side.stream, side.stack, side.forwardStack, side.block].map((id) =>
      from(later.process, side.process, id),
    );
    return JSON.stringify({ ...side, process: side.process - later.process, stream, stack, forwardStack, block });
  });
  const bytes = [device, address === null ? null : formatAddress(address), size];
  add(
    '_finding',
    later.process,
    kind,
    severity,
    count,
    message,
    fix,
    edit && JSON.stringify(edit),
    ...bytes,
    ...sides,
    null,
  );
}

function addUnseen(add: AddRow, owner: number, { kind, open, count, subject, message, remedy, sites }: RunUnseen) {
  const id = add('_unseen', owner, kind, Number(open), count, subject, message, remedy);
  for (const { process, stack } of sites) add('_unseen_site', owner, id, from(owner, process, stack));
}

function replaceVerdict(db: Connection, { sharers }: Run, { findings, unseen, setAside }: RunVerdict): void {
  const [first = 0] = sharers.keys();
  for (const process of sharers.keys()) {
    const ids = [globalId(process, FIRST_ID), globalId(process, LAST_ID)];
    for (const table of TABLES) db.prepare(`DELETE FROM ${table} WHERE id BETWEEN ? AND ?`).run(...ids);
  }
  const tables = new Tables(db);
  let nextId = FIRST_ID;
  const add: AddRow = (table, process, ...values) => {
    tables.get(table).add(globalId(process, nextId), ...values);
    return nextId++;
  };
  for (const finding of findings) addFinding(add, finding);
  for (const entry of unseen) addUnseen(add, entry.sites.at(-1)?.process ?? first, entry);
  const questions = new Set(unseen.filter(({ open }) => open).map(({ message }) => message));
  for (const message of questions) add('_note', first, 'not-checked', message);
  for (const { heuristic, reason, count } of setAside) add('_set_aside', first, heuristic, reason, count);
  tables.flush();
}

/** An importer's entries are open questions, and an exporter's is a limit. */
function withdrawUncompared(db: Connection, process: number, open: boolean): void {
  const own = `id BETWEEN ${globalId(process, 0)} AND ${globalId(process, FIRST_ID - 1)}`;
  const entries = `FROM _unseen WHERE ${own} AND kind = 'shared-with-process' AND open = ${Number(open)}`;
  db.exec(`
    DELETE FROM _note WHERE ${own} AND text IN (SELECT message ${entries});
    DELETE FROM _unseen_site WHERE ${own} AND unseen IN (SELECT id % ${ID_SPAN} ${entries});
    DELETE ${entries}`);
}

function verdictsOf(journals: Journal[]): [Run, RunVerdict][] {
  try {
    return linkRuns(journals).map((run) => [run, compareRun(run, journals)]);
  } catch (cause) {
    // A journal may come from someone else's database.
    throw new Error(`cannot compare the processes that share memory: ${(cause as Error).message}`, { cause });
  }
}

/** Call it once all processes are in. It may be called again when more have been added. */
export function compareProcesses(db: Connection): void {
  const journals = Array.from({ length: processCount(db) }, (_, process) => storedJournal(db, process));
  for (const [run, verdict] of verdictsOf(journals)) {
    db.transaction(() => {
      replaceVerdict(db, run, verdict);
      const isWhole = [...run.sharers.values()].every(({ matched }) => matched.import && matched.export);
      for (const [process, { matched }] of run.sharers) {
        if (matched.import) withdrawUncompared(db, process, true);
        if (matched.export) withdrawUncompared(db, process, false);
        if (isWhole) dropJournal(db, process);
      }
      db.exec('UPDATE _trace SET revision = revision + 1');
    })();
  }
}
