// Who belongs to the job, and who is not in the trace.
import { KILLED } from '../../../analysis/events.ts';
import type { Roster } from '../../../analysis/job/job.ts';
import { ranksOf, withoutRanks, type Ranks } from '../../../analysis/job/ranks.ts';
import { ID_SPAN } from '../../ids.ts';
import { overview } from '../overview.ts';
import { perTrace } from '../stored-trace.ts';
import type { ProcessView } from '../trace-source.ts';

interface JobRow {
  worldSize: number | null;
  dump: string | null;
  exitStatus: number | null;
  /** In the process's own time. */
  lastKernelTime: number | null;
  kernelsSinceOom: number;
}

export interface Member extends ProcessView, JobRow {
  killed: boolean;
}

const UNKNOWN: JobRow = { worldSize: null, dump: null, exitStatus: null, lastKernelTime: null, kernelsSinceOom: 0 };
/** Only a rank in trouble writes to these, so the absence of another tells nothing. */
const ERROR_LOGS = /^(?:pytorch|bfc)-log$/;

export const isSanitizer = ({ format }: ProcessView): boolean => format.startsWith('sanitizer');

export const members = perTrace((trace): Map<number, Member> => {
  const { processes, growing } = overview(trace);
  const rows = trace.driver.all<JobRow & { id: number }>(
    `SELECT id / ${ID_SPAN} AS id, world_size AS worldSize, dump, exit_status AS exitStatus,
       last_kernel_time AS lastKernelTime, kernels_since_oom AS kernelsSinceOom FROM _job`,
  );
  const byProcess = new Map(rows.map((row) => [row.id, row]));
  return new Map(
    processes.map((process) => {
      const killed = !growing && process.notes.some(({ text }) => text.includes(KILLED));
      return [process.id, { ...(byProcess.get(process.id) ?? UNKNOWN), ...process, killed }];
    }),
  );
});

const inOrder = (a: Member, b: Member) => a.dump!.localeCompare(b.dump!, 'en', { numeric: true });

/** The job's processes. Each is one of the trace's, or its dumps in order. */
export const lives = perTrace((trace): Member[][] => {
  const sameProcess = ({ id, dump, format, rank, host, file }: Member) =>
    dump === null ? id : JSON.stringify([format, host, rank ?? file.replace(/\d+/g, '')]);
  const used = new Set(overview(trace).devices.map(({ process }) => process));
  // A sanitizer's output tells of another's life.
  const own = [...members(trace).values()].filter((member) => used.has(member.id) || !isSanitizer(member));
  return [...Map.groupBy(own, sameProcess).values()].flatMap((dumps) =>
    // Two runs have dumps of one name.
    new Set(dumps.map(({ dump }) => dump)).size < dumps.length ? dumps.map((one) => [one]) : [dumps.sort(inOrder)],
  );
});

/** For each process's id, its place in `lives`. */
export const lifeOf = perTrace(
  (trace) => new Map(lives(trace).flatMap((dumps, index) => dumps.map(({ id }) => [id, index]))),
);

export const roster = perTrace((trace): Roster => {
  const { driver } = trace;
  const all = [...members(trace).values()];
  const unread = driver.all<{ file: string; rank: number | null; cause: string | null }>(
    'SELECT file, rank, damage AS cause FROM _unread ORDER BY rank NULLS LAST, id',
  );
  const damaged = unread.flatMap(({ cause, ...file }) => (cause === null ? [] : { ...file, cause }));
  const chosenRanks: Ranks | null = JSON.parse(
    driver.all<{ ranks: string | null }>('SELECT chosen_ranks AS ranks FROM _trace')[0]?.ranks ?? 'null',
  );
  const worldSize = all.reduce((most, member) => Math.max(most, member.worldSize ?? 0), 0) || null;
  const known = [...all.filter(({ format }) => !ERROR_LOGS.test(format)), ...unread];
  const size = known.reduce((most, { rank }) => Math.max(most, (rank ?? -1) + 1), worldSize ?? 0);
  const whole: Ranks = size > 0 ? [[0, size - 1]] : [];
  const expected = chosenRanks ? withoutRanks(chosenRanks, worldSize ? [[size, Infinity]] : []) : whole;
  const present = ranksOf([...all, ...damaged].flatMap(({ rank }) => rank ?? []));
  // A running job's ranks start one by one, and a world size says nothing of processes without a rank.
  const canTell = !overview(trace).growing && present.length > 0;
  const missingRanks = canTell ? withoutRanks(expected, present) : [];
  return {
    processes: lives(trace).length,
    dumps: lives(trace).flat().length,
    worldSize,
    missingRanks,
    damaged,
    chosenRanks,
  };
});
