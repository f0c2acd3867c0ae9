// Has the agent's own code drop the start of a real recording, at any record, and compares the analyses.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Analyser } from '../../../analysis/analyser.ts';
import type { TraceEvent } from '../../../analysis/events.ts';
import type { Levels } from '../../../analysis/records.ts';
import { CHUNK_HEADER_BYTES } from '../../../collector/agent-log/v2/chunk.ts';
import { PACKAGE_ROOT } from '../../../service/paths.ts';
import { chunksOf, recordsOf, withChunks, withRecords } from '../chunks.ts';
import { decode, type Log } from '../harness.ts';

const RESTATE = path.join(PACKAGE_ROOT, 'build/restate');

export function buildRestate(): void {
  const sources = ['scanner', 'live_memory', 'live_state'].map((name) => `core/log/flight/${name}.cpp`);
  mkdirSync(path.dirname(RESTATE), { recursive: true });
  execFileSync('g++', ['-std=c++17', '-I.', path.join(import.meta.dirname, 'restate.cpp'), ...sources, '-o', RESTATE], {
    cwd: path.join(PACKAGE_ROOT, 'collector/agent/src'),
  });
}

function restate(chunks: Buffer[]): Buffer {
  const runs = chunks.flatMap((chunk) => [
    Buffer.from(Uint32Array.of(chunk.length - CHUNK_HEADER_BYTES).buffer),
    chunk.subarray(CHUNK_HEADER_BYTES),
  ]);
  return execFileSync(RESTATE, { input: Buffer.concat(runs), maxBuffer: 1 << 28 });
}

/** The levels after each event from `from` on, and the result. */
function analyse({ info }: Log, events: TraceEvent[], from: number, startsMidRun: boolean) {
  const levels = new Map<number, Levels>();
  const ignore = () => {};
  const analyser = new Analyser(
    { ...info, startsMidRun, machine: undefined },
    { declare: ignore, block: ignore, segment: ignore, operation: ignore, levels: (d, _, now) => levels.set(d, now) },
  );
  const memory = () => {
    const blocks = analyser.preview().liveBlocks.map((block) => `${block.address} ${block.size} ${block.allocStack}`);
    const totals = [...levels].map(([device, now]) => [device, now.reserved + now.outOfPool]).filter(([, sum]) => sum);
    return { blocks: blocks.sort(), totals: totals.sort() };
  };
  events.slice(0, from).forEach((event) => analyser.push(event));
  const blocksAtCut = info.deep ? [] : memory().blocks;
  events.slice(from).forEach((event) => analyser.push(event));
  const { findings, unseen } = analyser.finish();
  const alarms = findings
    .filter(({ severity }) => severity !== 'advice')
    .flatMap(({ severity, cause, kind }) => (cause?.covers ?? [{ kind }]).map((pair) => `${severity} ${pair.kind}`));
  const questions = unseen
    .filter(({ open, kind }) => open && kind !== 'never-started')
    .map(({ kind }) => `question ${kind}`);
  return { blocksAtCut, atEnd: memory(), alarms: new Set(alarms), questions: new Set(questions) };
}

/** What goes wrong if all is dropped up to `share` of the records, and the alarms that remain. */
export async function forget(bytes: Buffer, log: Log, share: number) {
  const chunks = chunksOf(bytes).map((chunk) => ({ chunk, records: recordsOf(chunk) }));
  let left = Math.ceil(share * chunks.reduce((sum, { records }) => sum + records.length, 0));
  const dropped = chunks.flatMap(({ chunk, records }) => {
    const taken = records.slice(0, Math.max(left, 0));
    left -= records.length;
    return taken.length > 0 ? [withRecords(chunk, taken)] : [];
  });
  const cut = (await decode(withChunks(bytes, dropped))).length;
  const kept = await decode(withChunks(bytes, [withRecords(dropped[0]!, [restate(dropped)])]));
  const events = await decode(bytes);
  const whole = analyse(log, events, cut, log.info.startsMidRun);
  const rest = analyse(log, [...kept, ...events.slice(cut)], kept.length, true);
  const faults = [
    ...[...rest.alarms].filter(
      (alarm) => !whole.alarms.has(alarm) && !whole.alarms.has(alarm.replace(/^\w+/, 'error')),
    ),
    ...(isDeepStrictEqual(rest.blocksAtCut, whole.blocksAtCut) ? [] : ['other blocks at the cut']),
    ...(isDeepStrictEqual(rest.atEnd, whole.atEnd) ? [] : ['other memory at the end']),
  ];
  return { faults, alarms: [...rest.alarms], newQuestions: [...rest.questions].filter((q) => !whole.questions.has(q)) };
}
