import { isBuiltInOperator } from '../../evidence/kernel-origin.ts';
import { HOST } from '../../events.ts';
import { bytesOf, callSide, lifetimeSide } from '../../findings/report.ts';
import { requestedBytes } from '../../memory/padding.ts';
import type { Block } from '../../records.ts';
import { formatBytes } from '../../units.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Call } from '../placed-access.ts';
import { runPeak } from './run-peak.ts';

/** Anything larger that one kernel uses alone is more likely its scratch space. */
const LARGEST_STATUS_BUFFER = 256;
const LEAST_REPEATS = 8;
const LEAST_SHARE_OF_PEAK = 0.01;

interface Usage {
  writer: Call;
  read: boolean;
}

interface Site {
  first: Block;
  writer: Call | undefined;
  count: number;
  /** Every block so far was written and never read. */
  wasted: boolean;
}

/** The host can read host and managed memory unseen, and a graph's blocks are read only when it runs. */
const isCandidate = (block: Block): boolean =>
  requestedBytes(block) <= LARGEST_STATUS_BUFFER &&
  block.device !== HOST &&
  ['device', 'stream-ordered', 'virtual'].includes(block.registration);

/** A call site keeps allocating small blocks that are written and never read. */
export function wastedAllocation({ catalog, lifetimes }: RuleContext): Rule {
  /** Of live blocks. */
  const usages = new Map<Block, Usage>();
  const sites = new Map<unknown, Site>();

  return {
    queued(_, { call, accesses }) {
      for (const { access } of accesses) {
        const { block, mode } = access;
        if (!isCandidate(block)) continue;
        const usage = usages.get(block);
        // The first call to be handed a fresh block has nothing to read in it.
        if (usage === undefined) usages.set(block, { writer: call, read: mode === 'read' });
        else if (usage.writer !== call && mode !== 'write') usage.read = true;
      }
    },

    retired({ block }) {
      if (!isCandidate(block)) return;
      const usage = usages.get(block);
      usages.delete(block);
      if (block.preexisting) return;
      // One Python line stands for all that the framework allocates beneath it, so any block read there clears it.
      const frame = catalog.site(block.allocStack);
      const key = frame?.language === 'python' ? frame : block.allocStack;
      let site = sites.get(key);
      if (site === undefined) sites.set(key, (site = { first: block, writer: usage?.writer, count: 0, wasted: true }));
      site.count++;
      site.wasted &&= frame !== null && usage?.read === false;
    },

    conclude: () =>
      [...sites.values()].flatMap(({ first, writer, count, wasted }) => {
        if (!wasted || writer === undefined || count < LEAST_REPEATS) return [];
        // What an operator or an autograd node allocates for itself is not the user's to change.
        if (isBuiltInOperator(writer) || catalog.endsInAutogradNode(first.allocStack)) return [];
        // A block from the driver costs two calls whatever its size. One from a pool costs only its bytes.
        if (first.pool !== null && first.size < LEAST_SHARE_OF_PEAK * runPeak(lifetimes)) return [];
        const size = formatBytes(first.requestedSize ?? first.size);
        return {
          kind: 'wasted-allocation',
          severity: 'advice',
          count,
          message: `This line allocated ${size} ${count} times, and no later call read what was written there.`,
          ...bytesOf(first),
          earlier: lifetimeSide(first, 'alloc', { operation: 'allocation', role: 'allocates the block' }),
          later: callSide(writer, 'is its only user', first),
          remedy: {
            type: 'words',
            fix: 'Allocate it once and reuse it, or leave it out. If it holds a status, that status is never checked.',
          },
        };
      }),
  };
}
