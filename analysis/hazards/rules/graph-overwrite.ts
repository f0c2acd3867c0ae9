import { FIRM } from '../../evidence/weight.ts';
import { accessSide, bytesOf } from '../../findings/report.ts';
import type { Address } from '../../events.ts';
import { distance } from '../../memory/range-map.ts';
import { Clock, joinStamp } from '../../ordering/clock.ts';
import type { Block } from '../../records.ts';
import { CROWDING } from '../crowding.ts';
import { History } from '../history.ts';
import { intersection, overlaps, type PlacedAccess, reads, type Span, writes } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** Per block. A replay that overwrites more pieces of one is known by its latest. */
const MOST_OVERWRITES = 16;

/** In the bytes of the block that it overwrote. */
interface Overwrite extends Span {
  access: PlacedAccess;
}

const isCertain = ({ access }: Overwrite): boolean => access.proven && writes(access);

const NOTHING = new Clock();

/** Writes that cover too many live blocks to tell each. A block asks for those since it was allocated or last used. */
class WideOverwrites {
  readonly #history = new History();
  readonly #soFar = new Clock();
  readonly #known = new WeakMap<Block, Clock>();
  isEmpty = true;

  add(start: Address, access: PlacedAccess): void {
    const shift = distance(0n, start);
    this.#history.add({ ...access, from: access.from + shift, to: access.to + shift }, NOTHING);
    joinStamp(this.#soFar, access);
    this.isEmpty = false;
  }

  beneath(start: Address, { from, to, block }: PlacedAccess): Overwrite[] {
    const shift = distance(0n, start);
    return this.#history
      .conflicting({ from: from + shift, to: to + shift, mode: 'read' }, this.#known.get(block) ?? NOTHING)
      .map((access) => ({ from: access.from - shift, to: access.to - shift, access }));
  }

  forget(block: Block): void {
    if (!this.isEmpty) this.#known.set(block, this.#soFar.copy());
  }
}

const byTime = ({ access: a }: Overwrite, { access: b }: Overwrite): number => a.call.time - b.call.time;

/** A replay writes its temporaries over a live block of the same pool, which is then read without being made anew. */
export function graphOverwrite({ lifetimes, ledger, report }: RuleContext): Rule {
  const overwrites = new WeakMap<Block, Overwrite[]>();
  const wide = new WideOverwrites();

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
    allocated({ block }) {
      if (block.registration === 'graph-private') wide.forget(block);
    },

    concerns: ({ registration }) => registration === 'graph-private',

    accessed({ tenant: { start, block }, access }) {
      const { call, mode } = access;
      if (access.weight !== FIRM) return;
      if (block.freeTime !== null) {
        if (mode === 'read' || !call.captured) return;
        const [from, to] = [start + BigInt(access.from), start + BigInt(access.to)];
        const live = lifetimes.space().tenants.overlapping(from, to, CROWDING.mostListed + 1);
        if (live.length > CROWDING.mostListed) return wide.add(start, access);
        for (const tenant of live) {
          const shift = distance(tenant.start, start);
          const earlier = overwrites.get(tenant.block)?.slice(1 - MOST_OVERWRITES) ?? [];
          overwrites.set(tenant.block, [...earlier, { from: access.from + shift, to: access.to + shift, access }]);
        }
        return;
      }
      const told = overwrites.get(block);
      const all = wide.isEmpty ? told : [...wide.beneath(start, access).reverse(), ...(told ?? [])].sort(byTime);
      if (all === undefined) return;
      // A graph's kernel with a plain pointer to the block is taken for the one that makes it.
      const isRead = reads(access) || (mode === 'unknown' && !call.captured);
      const beneath = isRead ? all.filter((each) => overlaps(each, access) && each.access.call.time !== call.time) : [];
      if (beneath.length > 0) judge(access, beneath);
      if (beneath.length === 0 && mode === 'read') return;
      overwrites.delete(block);
      wide.forget(block);
    },
  };
}
