// The values that a page exchanges with its session. They are all of the service that a page knows.
export type { StripOptions } from '../../db/copy/stripper.ts';

export interface RecordRequest {
  command: string;
  folder: string;
  deep: boolean;
  racecheck: boolean;
}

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
