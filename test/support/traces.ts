// Gives tests a TraceSource, from files or from events. Traces close by themselves after the test file.
import path from 'node:path';
import { afterAll } from 'vitest';
import { type Coverage, type ProcessInfo, SEES_EVERYTHING, type TraceEvent } from '../../analysis/events.ts';
import { openTrace, type OpenTrace } from '../../service/open-trace.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { createDatabase } from '../../db/database.ts';
import { ingest } from '../../db/ingest.ts';

export const FIXTURES = path.resolve(import.meta.dirname, '../fixtures');

const cleanUps: (() => void)[] = [];
afterAll(() =>
  cleanUps
    .splice(0)
    .reverse()
    .forEach((cleanUp) => cleanUp()),
);

export function temporaryFolder(): string {
  const scratch = scratchFolder();
  cleanUps.push(scratch.remove);
  return scratch.path;
}

/** Relative paths start from test/fixtures. */
export async function traceFromFiles(...paths: string[]): Promise<OpenTrace> {
  const trace = await openTrace(paths.map((file) => path.resolve(FIXTURES, file)));
  cleanUps.push(trace.close);
  return trace;
}

export type ProcessOverrides = Partial<Omit<ProcessInfo, 'sees'>> & { sees?: Partial<Coverage> };

/** A process whose source sees everything, but for the overrides. */
export function processInfo({ sees, ...overrides }: ProcessOverrides = {}): ProcessInfo {
  return {
    format: 'agent',
    file: 'events',
    pid: null,
    rank: null,
    host: null,
    command: null,
    originUnixNs: null,
    levels: 'summed',
    startsMidRun: false,
    sees: { ...SEES_EVERYTHING, ...sees },
    ...overrides,
  };
}

export function traceFromProcesses(
  processes: { info?: ProcessOverrides; events: Iterable<TraceEvent> }[],
): Promise<OpenTrace> {
  const file = path.join(temporaryFolder(), 'events.memlane');
  const db = createDatabase(file);
  const { open, finish } = ingest(db);
  for (const { info, events } of processes) {
    const emit = open(processInfo(info));
    for (const event of events) emit(event);
  }
  finish();
  compareProcesses(db);
  db.close();
  return traceFromFiles(file);
}

export function traceFromEvents(events: Iterable<TraceEvent>, info?: ProcessOverrides): Promise<OpenTrace> {
  return traceFromProcesses([{ info, events }]);
}
