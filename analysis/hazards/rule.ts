import type { Catalog } from '../catalog.ts';
import type { Overrun } from '../evidence/footprints.ts';
import type { Ledger } from '../evidence/ledger.ts';
import type { AdmittedAccess, Outcome } from '../evidence/weight.ts';
import type {
  HostAccessEvent,
  HostSyncEvent,
  HostUnwatchedEvent,
  ReleaseEvent,
  ShareEvent,
  StackId,
  StreamId,
  Time,
  Work,
} from '../events.ts';
import type { Report } from '../findings/report.ts';
import type { Acquisition, Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import type { Clock, Stamp } from '../ordering/clock.ts';
import type { Gates } from '../ordering/gates.ts';
import type { Block } from '../records.ts';
import type { JournalWriter } from '../run/journal-writer.ts';
import type { Call, PlacedAccess } from './placed-access.ts';
import type { Occupancy, Shadow } from './shadow.ts';

/** A report, with what its evidence allows it to be. */
export interface Conflict extends Omit<Report, 'severity'> {
  severity: Report['severity'] | Outcome;
}

export interface RuleContext {
  catalog: Catalog;
  lifetimes: Lifetimes;
  shadow: Shadow;
  ledger: Ledger;
  journal: JournalWriter;
  host: Readonly<Clock>;
  gates: Gates;
  startsMidRun: boolean;
  seesAccesses: boolean;
  report(conflict: Conflict): void;
  /** Before a race is reported: has what it could spoil followed. `rivals` are all the accesses that it stands for. */
  followRace(report: Report, rivals: PlacedAccess[], access: PlacedAccess, clock: Readonly<Clock>): void;
}

/** An access to a block that has not been handed back yet, or to a graph's temporary. */
export interface LiveAccess {
  tenant: Tenant;
  occupancy: Occupancy;
  /** As the source gave it. */
  pointer: AdmittedAccess;
  access: PlacedAccess;
  /** What the access is ordered after. */
  clock: Readonly<Clock>;
}

/** A pointer into a block whose owner has let go. */
export interface StrayAccess {
  former: Tenant;
  pointer: AdmittedAccess;
  call: Call;
}

export interface ReleaseAttempt {
  event: ReleaseEvent;
  call: Call;
  /** The allocation that holds the address, if there is one. */
  acquisition: Acquisition | undefined;
  /** What the release is ordered after. */
  clock: Readonly<Clock>;
}

/** Blocks that are alike in this are of interest to the same rules. */
export interface MemoryKind extends Pick<Block, 'registration'> {
  isPooled: boolean;
  isOnHost: boolean;
}

/** A piece of work at its place in the order. */
export interface Execution {
  call: Call;
  stamp: Stamp;
  clock: Readonly<Clock>;
  /** Those that have been checked so far. */
  accesses: LiveAccess[];
}

/** A rule listens to the moments that concern it. */
export interface Rule {
  acquired?(acquisition: Acquisition): void;
  shared?(event: ShareEvent): void;
  allocated?(tenant: Tenant): void;
  /** Limits `accessed` to some memory. */
  concerns?(kind: MemoryKind): boolean;
  /** Before the access enters its block's history. A rule that needs no history is cheaper in `queued`. */
  accessed?(access: LiveAccess): void;
  accessedFreed?(stray: StrayAccess): void;
  /** A graph's node runs with a pointer whose block was freed after the capture. */
  replayedFreed?(stray: StrayAccess): void;
  overran?(overrun: Overrun, call: Call): void;
  /** After the last of a piece of work's accesses. */
  queued?(work: Work, execution: Readonly<Execution>): void;
  /** A stream, or with null a whole context, waits for a signal that the trace does not show. */
  waitingUnseen?(stream: StreamId | null): void;
  /** The host is about to learn that some work is complete. */
  hostWaiting?(stack: StackId): void;
  /** The same moment, for a call that waited or asked. */
  hostBlocked?(event: HostSyncEvent, time: Time): void;
  hostAccessed?(event: HostAccessEvent, time: Time): void;
  hostUnwatched?(event: HostUnwatchedEvent): void;
  releasing?(attempt: ReleaseAttempt): void;
  retired?(tenant: Tenant): void;
  /** The trace has ended. */
  finished?(): void;
  /** What can only be told from the whole trace so far. */
  conclude?(): Report[];
}
