import type { Connection } from '../database.ts';

interface ProcessRow {
  id: number;
  file: string;
  pid: number | null;
  rank: number | null;
  host: string | null;
  origin_unix_ns: string | null;
}

/** Processes that start further apart than this are no single run, and a shared axis would lose nanoseconds. */
const MAX_OFFSET_NS = 30n * 24n * 3600n * 1_000_000_000n;

function plainName({ rank, pid, file }: ProcessRow): string {
  if (rank !== null) return `rank ${rank}`;
  return pid === null ? file : `pid ${pid}`;
}

function uniqueNames(processes: ProcessRow[]): Map<ProcessRow, string> {
  const names = new Map<ProcessRow, string>();
  for (const [name, alike] of Map.groupBy(processes, plainName)) {
    const details = [
      alike.map(({ host }) => host),
      alike.map(({ pid }) => (pid === null ? null : `pid ${pid}`)),
      alike.map(({ file }) => file),
    ].find((values) => !values.includes(null) && new Set(values).size === alike.length);
    alike.forEach((process, index) => {
      names.set(process, alike.length === 1 ? name : `${name} (${details?.[index] ?? index + 1})`);
    });
  }
  return names;
}

/** Gives the processes distinct names and puts them on one time axis, which starts with the earliest. */
export function arrangeProcesses(db: Connection): void {
  const processes = db.prepare<[], ProcessRow>('SELECT * FROM _process ORDER BY id').all();
  const origins = processes.map(({ origin_unix_ns: origin }) => (/^\d+$/.test(origin ?? '') ? BigInt(origin!) : null));
  const known = origins.filter((origin) => origin !== null);
  const earliest = known.reduce((a, b) => (a < b ? a : b), known[0] ?? 0n);
  const names = uniqueNames(processes);
  const update = db.prepare('UPDATE _process SET name = ?, time_offset = ? WHERE id = ?');
  processes.forEach((process, index) => {
    const offset = (origins[index] ?? earliest) - earliest;
    update.run(names.get(process), offset > MAX_OFFSET_NS ? 0 : offset, process.id);
  });
}
