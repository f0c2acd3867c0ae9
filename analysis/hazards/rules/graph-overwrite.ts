import { FIRM } from '../../evidence/weight.ts';
import { accessSide, bytesOf } from '../../findings/report.ts';
import { distance } from '../../memory/range-map.ts';
import type { Block } from '../../records.ts';
import { intersection, overlaps, type PlacedAccess, reads, type Span, writes } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** Per block. A replay that overwrites more pieces of one is known by its latest. */
const MOST_OVERWRITES = 16;

/** In the bytes of the block that it overwrote. */
interface Overwrite extends Span {
  access: PlacedAccess;
}

const isCertain = ({ access }: Overwrite): boolean => access.proven && writes(access);

/** A replay writes its temporaries over a live block of the same pool, which is then read without being made anew. */
export function graphOverwrite({ lifetimes, ledger, report }: RuleContext): Rule {
  const overwrites = new WeakMap<Block, Overwrite[]>();

  function judge(read: PlacedAccess, beneath: Overwrite[]): void {
    const certain = read.proven ? beneath.findLast(isCertain) : undefined;
    if (certain === undefined)
      return void ledger.ask('shared-graph-pool', beneath.at(-1)!.access.call.stack, read.call.stack);
    const { from, to } = intersection(certain, read);
    report({
      kind: 'graph-overwrite',
      severity: 'error',
      message: "A graph's output was read after the replay of another graph of its pool had written over it.",
      ...bytesOf(read.block, from, to),
      earlier: accessSide(certain.access, 'a temporary in the same bytes'),
      later: accessSide(read, 'the output'),
      remedy: {
        type: 'words',
        fix: 'Copy the output with `.clone()` before the other graph is replayed, or capture each graph in a pool of its own.',
      },
    });
  }

  return {
    accessed({ tenant: { start, block }, access }) {
      const { call, mode } = access;
      if (block.registration !== 'graph-private' || access.weight !== FIRM) return;
      if (block.freeTime !== null) {
        if (mode === 'read' || !call.captured) return;
        const live = lifetimes.space().tenants.overlapping(start + BigInt(access.from), start + BigInt(access.to));
        for (const tenant of live) {
          const shift = distance(tenant.start, start);
          const earlier = overwrites.get(tenant.block)?.slice(1 - MOST_OVERWRITES) ?? [];
          overwrites.set(tenant.block, [...earlier, { from: access.from + shift, to: access.to + shift, access }]);
        }
        return;
      }
      const all = overwrites.get(block);
      if (all === undefined) return;
      // A graph's kernel with a plain pointer to the block is taken for the one that makes it.
      const isRead = reads(access) || (mode === 'unknown' && !call.captured);
      const beneath = isRead ? all.filter((each) => overlaps(each, access) && each.access.call.time !== call.time) : [];
      if (beneath.length > 0) judge(access, beneath);
      if (beneath.length > 0 || mode !== 'read') overwrites.delete(block);
    },
  };
}
