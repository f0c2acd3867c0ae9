import { isLibraryFrame } from '../../blame.ts';
import { HOST } from '../../events.ts';
import { overlaps, reads, type Span } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';

/** A block that is written in more scattered pieces than this is taken as written. */
const MOST_GAPS = 64;
/** The host or another process can write the other kinds unseen, and a graph's blocks are written in its replays. */
const PRIVATE_KINDS = ['device', 'stream-ordered', 'virtual'];

function without(gaps: readonly Span[], { from, to }: Span): Span[] {
  const rest: Span[] = [];
  for (const gap of gaps) {
    if (gap.from < from) rest.push({ from: gap.from, to: Math.min(gap.to, from) });
    if (gap.to > to) rest.push({ from: Math.max(gap.from, to), to: gap.to });
  }
  return rest.length > MOST_GAPS ? [] : rest;
}

/** A kernel certainly reads bytes that no recorded work can have written. Its result may still not depend on them. */
export function unwrittenBytes({ catalog, shadow, ledger }: RuleContext): Rule {
  return {
    allocated(tenant) {
      const { block } = tenant;
      if (block.device === HOST || block.preexisting || !PRIVATE_KINDS.includes(block.registration)) return;
      shadow.occupancy(tenant).unwritten = [{ from: 0, to: block.requestedSize ?? block.size }];
    },

    accessed({ occupancy, access }) {
      const { unwritten } = occupancy;
      if (unwritten.length === 0) return;
      const { call, block } = access;
      // A copy only moves the bytes along, as it does a struct's padding.
      const isComputedWith = call.kind === 'kernel' && access.proven && reads(access);
      if (isComputedWith && !ledger.missedWork && unwritten.some((gap) => overlaps(gap, access))) {
        // A framework reads its own empty buffers on purpose, as when it warms a graph up.
        const [allocator] = catalog.frames(block.allocStack);
        if (!allocator || !isLibraryFrame(allocator)) ledger.ask('unwritten-bytes', block.allocStack, call);
        occupancy.unwritten = [];
      } else if (access.mode !== 'read') {
        occupancy.unwritten = without(unwritten, access);
      }
    },
  };
}
