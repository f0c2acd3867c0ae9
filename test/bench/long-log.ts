import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { type LogRecord, recordsOf } from './log-records.ts';

/** Steps of training in log format 1. */
export const TRAINING = path.resolve(import.meta.dirname, '../agent/fixtures/training-v1');

const STEADY = new Set('alloc free reusable work event-record event-wait host-sync destroy range'.split(' '));

/** The bytes of the log in a recording's folder, and its file. */
export function readLog(recording: string): { file: string; bytes: Buffer } {
  const name = readdirSync(recording).find((each) => /\.mlog(\.gz)?$/.test(each))!;
  const file = path.join(recording, name);
  return { file, bytes: name.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file) };
}

export function copySidecars(recording: string, folder: string): void {
  for (const name of readdirSync(recording).filter((each) => each.includes('.symbols'))) {
    copyFileSync(path.join(recording, name), path.join(folder, name));
  }
}

/**
 * A run of records that declares nothing and ends with the live blocks that it began with. It is the later half of the
 * longest: records of format 1 refer to a table of recent addresses, which settles only after a whole step.
 */
function steadyCycle(records: LogRecord[]): { start: number; end: number } {
  const live = new Set<bigint>();
  const cutsByState = new Map<string, number[]>();
  let best = [0];
  const span = (cuts: number[]) => cuts.at(-1)! - cuts[0]!;
  for (const [index, { event }] of records.entries()) {
    if (!event || !STEADY.has(event.type)) cutsByState.clear();
    if (event?.type === 'alloc') live.add(event.address!);
    if (event?.type !== 'reusable' && !(event?.type === 'free' && event.reusable)) continue;
    live.delete(event.address);
    const state = [...live].sort().join();
    const alike = [...(cutsByState.get(state) ?? []), index + 1];
    cutsByState.set(state, alike);
    if (span(alike) > span(best)) best = alike;
  }
  const end = best.at(-1)!;
  return { start: best.findLast((cut) => cut <= end - span(best) / 2)!, end };
}

/** Writes a recording to `folder` with its steady steps repeated up to about so many events. Returns their seconds. */
export function longLog(recording: string, events: number, folder: string): number {
  const { file, bytes } = readLog(recording);
  const { records, join } = recordsOf(file, bytes);
  const { start, end } = steadyCycle(records);
  // A range gives its start as an absolute time, so it cannot be repeated.
  const cycle = records.slice(start, end).filter(({ event }) => event?.type !== 'range');
  const repeats = Math.max(Math.round((events - start) / cycle.length), 1);
  mkdirSync(folder, { recursive: true });
  copySidecars(recording, folder);
  const log = join(records.slice(0, start).concat(...Array<LogRecord[]>(repeats).fill(cycle)));
  writeFileSync(path.join(folder, path.basename(file, '.gz')), log);
  return (repeats * cycle.reduce((sum, { nanoseconds }) => sum + nanoseconds, 0)) / 1e9;
}
