// Rules that raise no finding: each enters one kind of blindness in the ledger.
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { kernelFootprints } from './kernel-footprints.ts';
import { opaquePools } from './opaque-pools.ts';
import { pageableGraphCopy } from './pageable-graph-copy.ts';
import { pinnedInFlight } from './pinned-in-flight.ts';
import { pointerTable } from './pointer-table.ts';
import { sharedWithProcess } from './shared-with-process.ts';
import { unannotatedPool } from './unannotated-pool.ts';

export const BLIND_SPOT_RULES: ((context: RuleContext) => Rule)[] = [
  kernelFootprints,
  opaquePools,
  pageableGraphCopy,
  pinnedInFlight,
  pointerTable,
  sharedWithProcess,
  unannotatedPool,
];
