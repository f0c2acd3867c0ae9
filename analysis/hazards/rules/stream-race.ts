import { bytesOf, callSide, type Report } from '../../findings/report.ts';
import type { Block } from '../../records.ts';
import type { Rule, RuleContext } from '../rule.ts';
import { better, mayConflict, overlaps, type Touch, verb, writes } from '../touch.ts';

const UNPROVEN =
  'Some blocks were used by two streams at once. Whether those accesses overlap and write is unknown, so they were not checked for stream races.';

function race(first: Touch, second: Touch, block: Block): Report {
  // Two branches of one graph share their launch, so only their capture tells them apart.
  const inOneGraph = first.call.time === second.call.time;
  const swapped = inOneGraph && (first.call.captured?.time ?? 0) > (second.call.captured?.time ?? 0);
  const [earlier, later] = swapped ? [second, first] : [first, second];
  const side = ({ call, mode }: Touch, object: string) =>
    callSide(
      inOneGraph ? { ...call, stack: call.captured?.stack ?? call.stack } : call,
      `${verb({ mode })} ${object}`,
      block,
    );
  return {
    kind: 'stream-race',
    severity: 'error',
    message: 'Two streams access the same bytes in no fixed order, and at least one of them writes.',
    ...bytesOf(block, Math.max(earlier.from, later.from), Math.min(earlier.to, later.to)),
    earlier: side(earlier, 'the block'),
    later: side(later, 'the same bytes'),
    remedy: inOneGraph
      ? {
          type: 'words',
          fix: 'Make the later branch of the graph depend on the earlier: wait for its stream during the capture.',
        }
      : { type: 'order' },
  };
}

/** Unordered accesses to overlapping bytes of one live block, at least one of them known to write. */
export function streamRace({ report, notChecked }: RuleContext): Rule {
  return {
    accessed({ tenant, occupancy, touch, clock }) {
      if (!touch.firm) return;
      let rival: Touch | undefined;
      let suspected = false;
      for (const earlier of occupancy.history.notBefore(clock)) {
        if (!earlier.firm || !overlaps(earlier, touch) || !mayConflict(earlier, touch)) continue;
        const proven = earlier.proven && touch.proven && (writes(earlier) || writes(touch));
        if (proven) rival = better(rival, earlier, (candidate) => candidate);
        else suspected = true;
      }
      if (rival !== undefined) report(race(rival, touch, tenant.block));
      else if (suspected) notChecked(UNPROVEN);
    },
  };
}
