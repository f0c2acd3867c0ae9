// What is said of a trace's processes as one job. All of it survives JSON.
import type { SiteFrame } from '../explain/answers.ts';
import type { Ranks } from './ranks.ts';

export interface ProcessGpu {
  /** The process's name. */
  process: string;
  processId: number;
  device: number;
}

/** A file that holds part of the job, and could not be read. */
export interface DamagedFile {
  file: string;
  rank: number | null;
  cause: string;
}

export interface Roster {
  /** The processes of the job that the trace holds. A rank's dumps count once. */
  processes: number;
  /** The same, with each dump counted. */
  dumps: number;
  /** Null where no source says. */
  worldSize: number | null;
  missingRanks: Ranks;
  damaged: DamagedFile[];
  /** What `--rank` kept. */
  chosenRanks: Ranks | null;
}

/** A device's last failed request. */
export interface OutOfMemory extends ProcessGpu {
  survived: boolean;
  /** What shows that: the process went on, or exited, or was killed, or nothing follows in its trace. */
  then: 'went-on' | 'exited' | 'killed' | 'nothing';
  exitStatus: number | null;
  /** All failed requests of the device. */
  count: number;
  /** Null where the source only counts its failures. */
  requestBytes: number | null;
  /** "train.py:56", where the request has a stack. */
  name: string | null;
  site: SiteFrame | null;
  time: number;
}

export interface Death extends Omit<ProcessGpu, 'device'> {
  cause: 'out-of-memory' | 'exited' | 'killed';
  exitStatus: number | null;
  /** The processes that failed, with this one. */
  failed: number;
}

export interface Excess {
  name: string;
  site: SiteFrame | null;
  bytes: number;
}

export interface Fullest extends ProcessGpu {
  /** Whether each process that it is compared with is another rank. Two runs have the same ones. */
  amongRanks: boolean;
  /** Its allocated peak. */
  bytes: number;
  /** The lowest peak of the other processes. */
  leastBytes: number;
  /** The median of the others. */
  typical: ProcessGpu & { bytes: number };
  /** The lines at which it holds more than that one, each at its own peak. */
  excess: Excess[];
}

/** One GPU of a process that was dumped several times. */
export interface DumpSeries {
  process: string;
  device: number;
  /** In order, each with the levels at the moment that it was written. */
  dumps: { name: string; processId: number; liveBytes: number; reservedBytes: number | null }[];
  /** Of live memory, from the first to the last. */
  growthBytes: number;
}

export interface Job extends Roster {
  /** Those that were not survived come first, and then the earliest. */
  outOfMemory: OutOfMemory[];
  /** Null in a job of one process, as `fullest` is. */
  diedFirst: Death | null;
  fullest: Fullest | null;
  /** The processes whose files lack their end. */
  cutShort: string[];
  /** The ranks whose dumps stop before the others' last one. */
  lackingDump: { dump: string; ranks: Ranks } | null;
  /** The largest growth first. */
  series: DumpSeries[];
  /** The lines behind the first series's growth. */
  grewAt: Excess[];
}
