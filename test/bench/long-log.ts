import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { TraceEvent } from '../../analysis/events.ts';
import { HEADER_BYTES, parseHeader } from '../../collector/agent-log/header.ts';
import { Format1Decoder } from '../../collector/agent-log/v1/decoder.ts';

/** Steps of training in log format 1, whose records can be repeated as they are. */
export const TRAINING = path.resolve(import.meta.dirname, '../agent/fixtures/training-v1');

const COMMITTED_OFFSET = 16;
const STEADY = new Set('alloc free reusable work event-record event-wait host-sync destroy range'.split(' '));

/** A place between two records. */
interface Cut {
  offset: number;
  events: number;
  time: number;
  /** The type of the record before it. */
  after?: string;
}

/** The bytes of the log in a recording's folder, and its file. */
export function readLog(recording: string): { file: string; bytes: Buffer } {
  const name = readdirSync(recording).find((each) => /\.mlog(\.gz)?$/.test(each))!;
  const file = path.join(recording, name);
  return { file, bytes: name.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file) };
}

/** A copy of a log's start, as its header would describe it. */
export function withLength(bytes: Buffer): Buffer {
  const copy = Buffer.from(bytes);
  copy.writeBigUInt64LE(BigInt(copy.length), COMMITTED_OFFSET);
  return copy;
}

export function copySidecars(recording: string, folder: string): void {
  for (const name of readdirSync(recording).filter((each) => each.includes('.symbols'))) {
    copyFileSync(path.join(recording, name), path.join(folder, name));
  }
}

/**
 * The cuts of a run of records that declares nothing and ends with the live blocks that it began with. It is the later
 * half of the longest: records refer to a table of recent addresses, which settles only after a whole step.
 */
function steadyCycle(file: string, bytes: Buffer): Cut[] {
  const header = parseHeader(file, bytes);
  const emitted: TraceEvent[] = [];
  const decoder = new Format1Decoder(file, header, () => (event) => void emitted.push(event));
  const live = new Set<bigint>();
  const cutsByState = new Map<string, Cut[]>();
  let cut: Cut = { offset: HEADER_BYTES, events: 0, time: 0 };
  const cuts = [cut];
  let best = [cut];
  const span = (run: Cut[]) => run.at(-1)!.events - run[0]!.events;
  for (let at = HEADER_BYTES; at < header.committed; at++) {
    decoder.push(bytes.subarray(at, at + 1));
    if (decoder.offset === cut.offset) continue;
    const event = emitted.splice(0).at(-1);
    cut = {
      offset: decoder.offset,
      events: cut.events + 1,
      time: event && 'time' in event ? event.time : cut.time,
      after: event?.type,
    };
    cuts.push(cut);
    if (!event || !STEADY.has(event.type)) cutsByState.clear();
    if (event?.type === 'alloc') live.add(event.address!);
    if (event?.type !== 'reusable' && !(event?.type === 'free' && event.reusable)) continue;
    live.delete(event.address);
    const state = [...live].sort().join();
    const alike = [...(cutsByState.get(state) ?? []), cut];
    cutsByState.set(state, alike);
    if (span(alike) > span(best)) best = alike;
  }
  const end = best.at(-1)!.events;
  return cuts.slice(best.findLast(({ events }) => events <= end - span(best) / 2)!.events, end + 1);
}

/** Writes a recording in format 1 to `folder` with its steady steps repeated up to about so many events. Returns their seconds. */
export function longLog(recording: string, events: number, folder: string): number {
  const { file, bytes } = readLog(recording);
  const cuts = steadyCycle(file, bytes);
  const start = cuts[0]!;
  // A range gives its start as an absolute time, so it cannot be repeated.
  const records = cuts.slice(1).flatMap((to, index) => (to.after === 'range' ? [] : { from: cuts[index]!, to }));
  const repeats = Math.max(Math.round((events - start.events) / records.length), 1);
  const cycle = Buffer.concat(records.map(({ from, to }) => bytes.subarray(from.offset, to.offset)));
  const cycles = Array<Buffer>(repeats).fill(cycle);
  mkdirSync(folder, { recursive: true });
  copySidecars(recording, folder);
  const log = withLength(Buffer.concat([bytes.subarray(0, start.offset), ...cycles]));
  writeFileSync(path.join(folder, path.basename(file, '.gz')), log);
  return (repeats * records.reduce((sum, { from, to }) => sum + to.time - from.time, 0)) / 1e9;
}
