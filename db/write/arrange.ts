import type { Connection } from '../database.ts';
import { ID_SPAN } from '../ids.ts';

interface ProcessRow {
  id: number;
  file: string;
  pid: number | null;
  rank: number | null;
  host: string | null;
  origin_unix_ns: string | null;
  dump: string | null;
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
      alike.map(({ dump }) => dump),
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

/** Each origin's distance from the earliest of its run. */
function offsetsOf(origins: bigint[]): Map<bigint | null, bigint> {
  const offsets = new Map<bigint | null, bigint>();
  let runStart: bigint | undefined;
  for (const origin of origins.sort((a, b) => Number(a - b))) {
    if (runStart === undefined || origin - runStart > MAX_OFFSET_NS) runStart = origin;
    offsets.set(origin, origin - runStart);
  }
  return offsets;
}

/** Gives the processes distinct names and puts them on one time axis, which starts with the earliest. */
export function arrangeProcesses(db: Connection): void {
  const processes = db
    .prepare<[], ProcessRow>(
      `SELECT p.*, j.dump FROM _process p LEFT JOIN _job j ON j.id = p.id * ${ID_SPAN} ORDER BY p.id`,
    )
    .all();
  const origins = processes.map(({ origin_unix_ns: origin }) => (/^\d+$/.test(origin ?? '') ? BigInt(origin!) : null));
  const offsets = offsetsOf(origins.filter((origin) => origin !== null));
  const names = uniqueNames(processes);
  const update = db.prepare('UPDATE _process SET name = ?, time_offset = ? WHERE id = ?');
  db.transaction(() =>
    processes.forEach((process, index) => {
      update.run(names.get(process), offsets.get(origins[index] ?? null) ?? 0, process.id);
    }),
  )();
}
