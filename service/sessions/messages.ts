// The values that a page exchanges with its session. They are all of the service that a page knows.
export type { StripOptions } from '../../db/copy/stripper.ts';

export interface RecordRequest {
  command: string;
  folder: string;
  deep: boolean;
  racecheck: boolean;
  paused: boolean;
  /** As `memlane record` takes them, or empty. */
  startAfter: string;
  duration: string;
  maxSize: string;
  keepLast: string;
  ranks: string;
}

/** The paths of the files in which a team accepts findings, as `memlane check` takes them. */
export interface AcceptingFiles {
  suppressions: string[];
  baseline: string[];
}

/** A failure travels as a value, since a transport would put its own words before a thrown error's message. */
export type Reply = { value: unknown } | { error: string };

export interface Recording {
  kind: 'command' | 'log-folder';
  /** The command line, or the folder. */
  subject: string;
  phase: 'running' | 'stopping' | 'ended';
  exitStatus: number | null;
  /** The end of what the command has printed. */
  output: string;
  savedAs: string | null;
}
