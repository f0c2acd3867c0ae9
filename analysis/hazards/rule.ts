import type { Catalog } from '../catalog.ts';
import type { Access, ReleaseEvent } from '../events.ts';
import type { Report } from '../findings/report.ts';
import type { Acquisition, Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import type { Clock } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import type { Occupancy, Shadow } from './shadow.ts';
import type { Call, Touch } from './touch.ts';

export interface RuleContext {
  catalog: Catalog;
  lifetimes: Lifetimes;
  shadow: Shadow;
  host: Readonly<Clock>;
  startsMidRun: boolean;
  report(report: Report): void;
  /** Says, once, that something could not be judged. */
  notChecked(reason: string): void;
}

/** An access to a block that has not been handed back yet. */
export interface Visit {
  tenant: Tenant;
  occupancy: Occupancy;
  touch: Touch;
  /** What the access is ordered after. */
  clock: Readonly<Clock>;
}

/** A pointer into a block whose owner has let go. */
export interface StrayAccess {
  former: Tenant;
  access: Access;
  call: Call;
  /** The operation's other pointers. */
  siblings: readonly Access[];
}

export interface ReleaseAttempt {
  event: ReleaseEvent;
  call: Call;
  /** The allocation that holds the address, if there is one. */
  acquisition: Acquisition | undefined;
  /** What the release is ordered after. */
  clock: Readonly<Clock>;
}

/** A rule listens to the moments that concern it. */
export interface Rule {
  allocated?(tenant: Tenant): void;
  accessed?(visit: Visit): void;
  accessedFreed?(stray: StrayAccess): void;
  /** A graph's node runs with a pointer whose block was freed after the capture. */
  replayedFreed?(stray: StrayAccess): void;
  releasing?(attempt: ReleaseAttempt): void;
  retired?(block: Block): void;
  /** What can only be told from the whole trace so far. */
  conclude?(): Report[];
}
