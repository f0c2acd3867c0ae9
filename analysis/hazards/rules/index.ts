import type { Rule, RuleContext } from '../rule.ts';
import { freeInFlight } from './free-in-flight.ts';
import { graphOverwrite } from './graph-overwrite.ts';
import { graphPoolRace } from './graph-pool-race.ts';
import { hostRace } from './host-race.ts';
import { needlessWait } from './needless-wait.ts';
import { outOfBounds } from './out-of-bounds.ts';
import { pinnedRounding } from './pinned-rounding.ts';
import { releaseMismatch } from './release-mismatch.ts';
import { staleGraphPointer } from './stale-graph-pointer.ts';
import { streamRace } from './stream-race.ts';
import { uninitialisedRead } from './uninitialised-read.ts';
import { unmappedAccess } from './unmapped-access.ts';
import { unsafeReuse } from './unsafe-reuse.ts';
import { useAfterFree } from './use-after-free.ts';
import { useBeforeAlloc } from './use-before-alloc.ts';
import { wastedAllocation } from './wasted-allocation.ts';

export const RULES: ((context: RuleContext) => Rule)[] = [
  unsafeReuse,
  freeInFlight,
  useAfterFree,
  unmappedAccess,
  useBeforeAlloc,
  staleGraphPointer,
  releaseMismatch,
  streamRace,
  hostRace,
  graphPoolRace,
  graphOverwrite,
  outOfBounds,
  uninitialisedRead,
  wastedAllocation,
  pinnedRounding,
  needlessWait,
];
