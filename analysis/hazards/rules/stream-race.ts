import { HOST } from '../../events.ts';
import { bytesOf, callSide, type Report } from '../../findings/report.ts';
import { lineOf } from '../../findings/source-names.ts';
import type { Block } from '../../records.ts';
import type { Rule, RuleContext } from '../rule.ts';
import { sharedBytes } from '../shared-bytes.ts';
import { better, mayConflict, type Span, type Touch, verb, writes } from '../touch.ts';

const MOST_PAIRS_NAMED = 5;
const UNPROVEN = 'Two streams share a block in no fixed order, with overlap or write unproven';

const isPollable = ({ device, registration }: Block): boolean => device === HOST || registration === 'managed';

interface Rival {
  touch: Touch;
  shared: Span;
}

function race({ touch: first, shared }: Rival, second: Touch, block: Block): Report {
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
    ...bytesOf(block, shared.from, shared.to),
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
export function streamRace({ catalog, report, notChecked }: RuleContext): Rule {
  const named = new Set<string>();
  /** By timeline, the last kernel that could write memory which the host polls, and so tell it how far the stream is. */
  const lastSignal = new Map<number, number>();
  const mayHaveSignalled = ({ timeline, tick }: Touch): boolean => (lastSignal.get(timeline) ?? -1) >= tick;

  function leaveUnchecked(...touches: Touch[]): void {
    const lines = touches.map(({ call }) =>
      lineOf(catalog.workSite(call.captured?.stack ?? call.stack, call.forwardStack), call.operator ?? 'a kernel'),
    );
    const pair = [...new Set(lines)].sort().join(' and ');
    if (named.size < MOST_PAIRS_NAMED) named.add(pair);
    notChecked(`${UNPROVEN}, at ${named.has(pair) ? pair : 'further lines'}.`);
  }

  return {
    accessed({ tenant: { block }, occupancy, touch, clock }) {
      if (isPollable(block) && !touch.proven && touch.mode !== 'read') lastSignal.set(touch.timeline, touch.tick);
      let rival: Rival | undefined;
      let suspect: Touch | undefined;
      for (const earlier of occupancy.history.notBefore(clock)) {
        const shared = mayConflict(earlier, touch) ? sharedBytes(earlier, touch, block) : 'none';
        if (shared === 'none') continue;
        const firm = earlier.firm && touch.firm;
        const unordered = (earlier.proven && touch.proven) || !mayHaveSignalled(earlier);
        if (shared === 'unknown' || !firm || !unordered || !(writes(earlier) || writes(touch))) suspect ??= earlier;
        else rival = better(rival, { touch: earlier, shared }, (candidate) => candidate.touch);
      }
      if (rival !== undefined) report(race(rival, touch, block));
      else if (suspect !== undefined) leaveUnchecked(suspect, touch);
    },
  };
}
