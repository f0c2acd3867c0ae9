import { basename } from 'node:path';
import {
  type Emit,
  type OpenProcess,
  type ProcessInfo,
  SEES_EVERYTHING,
  type TraceEvent,
} from '../../analysis/events.ts';
import type { Header } from './header.ts';

const MAX_HELD_EVENTS = 10_000;

/** What a log's first record says. */
export interface Identity {
  logName: string;
  host: string;
  command: string;
  machine?: string;
  startsPaused: boolean;
  deep?: boolean;
  /** How long after the process's origin the log begins. */
  startsAfterNs?: number;
}

export function describeProcess(path: string, header: Header, identity: Identity): ProcessInfo {
  const { logName, host, command, machine, startsPaused, deep } = identity;
  return {
    format: 'agent',
    file: basename(path),
    firstName: logName,
    pid: header.pid,
    rank: header.rank,
    host: host || null,
    command: command || null,
    originUnixNs: header.originUnixNs + BigInt(identity.startsAfterNs ?? 0),
    sees: { ...SEES_EVERYTHING, accesses: header.ending !== 'no-callbacks' },
    levels: 'summed',
    startsMidRun: startsPaused,
    ...(identity.startsAfterNs && { isStretch: true }),
    ...(deep && { deep }),
    ...(machine && { machine }),
  };
}

/** Opens a process once it uses a GPU. Launchers and compile workers only ask whether there is one. */
export class PendingProcess {
  private readonly start: () => Emit;
  private readonly held: TraceEvent[] = [];
  private target: Emit | null = null;

  constructor(open: OpenProcess, info: ProcessInfo) {
    this.start = () => open(info);
  }

  get isOpen(): boolean {
    return this.target !== null;
  }

  open(): void {
    this.target ??= this.start();
    for (const event of this.held.splice(0)) this.target(event);
  }

  readonly emit: Emit = (event) => {
    if (this.target) this.target(event);
    else if (this.held.push(event) > MAX_HELD_EVENTS || event.type === 'device') this.open();
  };
}
