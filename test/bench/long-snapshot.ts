import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

export const BENCH_CACHE = path.join(tmpdir(), 'memlane-bench');

/** The path of a snapshot with about this many history entries, written on first use. Ten million need 8 GB of RAM. */
export function longSnapshot(events: number): string {
  const file = path.join(BENCH_CACHE, `snapshot-${events}.pickle`);
  if (!existsSync(file)) {
    mkdirSync(BENCH_CACHE, { recursive: true });
    execFileSync('python3', [path.join(import.meta.dirname, 'long_snapshot.py'), `${events}`, `${file}.part`]);
    renameSync(`${file}.part`, file);
  }
  return file;
}
