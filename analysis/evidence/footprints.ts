// Puts what a watched kernel was seen to access in the place of what its arguments suggested.
import type { Address, Footprint, FootprintRun } from '../events.ts';
import type { Call } from '../hazards/placed-access.ts';
import type { Shadow } from '../hazards/shadow.ts';
import type { Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import { isPadded } from '../memory/padding.ts';
import { distance, type Range, RangeMap } from '../memory/range-map.ts';
import { isHandWritten, isVendors } from './kernel-origin.ts';
import type { Ledger } from './ledger.ts';
import { type AdmittedAccess, FIRM, type Target, weightOf } from './weight.ts';

/** A dense run that leaves the block of one of the kernel's arguments. */
export interface Overrun {
  from: Tenant;
  /** The live block that it enters, if any. */
  into: Tenant | undefined;
  /** The bytes outside. */
  pointer: AdmittedAccess;
}

interface Piece extends Range {
  tenant: Tenant | undefined;
  isArgument: boolean;
}

interface Parts {
  lifetimes: Lifetimes;
  shadow: Shadow;
  ledger: Ledger;
}

/** A kernel's own writes come first, since nothing tells their order and it may read them back. */
const ORDER = { write: 0, atomic: 1, read: 2 };

const lower = (a: Address, b: Address | undefined): Address => (b !== undefined && b < a ? b : a);

function pointerTo({ start, end }: Range, { mode, sparse }: FootprintRun): AdmittedAccess {
  const atomic = mode === 'atomic';
  const extent = { address: start, size: distance(start, end), dense: !sparse };
  return { ...extent, mode: atomic ? 'read-write' : mode, evidence: 'exact', watch: atomic ? 'atomic' : 'seen' };
}

export class Footprints {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  apply({ runs, complete }: Footprint, targets: Target[], call: Call): { targets: Target[]; overruns: Overrun[] } {
    const { ledger } = this.#parts;
    const given = new RangeMap<Piece>();
    for (const { tenant, pointer } of targets) {
      if (!pointer.maybeAnEnd || !given.containing(tenant.start))
        given.overwrite({ start: tenant.start, end: tenant.end, tenant, isArgument: true });
    }
    const seen: Target[] = [];
    const overruns: Overrun[] = [];
    for (const run of runs.toSorted((a, b) => ORDER[a.mode] - ORDER[b.mode] || a.size - b.size)) {
      const pieces = this.#split(run, given);
      const stray = run.sparse ? undefined : this.#overrun(run, pieces, call);
      if (stray) overruns.push(stray);
      for (const [index, piece] of pieces.entries()) {
        if (!piece.isArgument && stray) continue;
        // Only the first and the last byte of a sparse run are certain.
        const isCertain = !run.sparse || piece.isArgument || index === 0 || index === pieces.length - 1;
        if (!isCertain) ledger.setAside('inside-sparse-run', call);
        else if (piece.tenant === undefined) ledger.setAside('no-block', call);
        else seen.push({ tenant: piece.tenant, pointer: { ...pointerTo(piece, run), indirect: !piece.isArgument } });
      }
    }
    return { targets: [...seen, ...(complete ? this.#unfollowed(targets, seen, call) : targets)], overruns };
  }

  /** Footprints miss what goes through a tensor descriptor, so a pointer that was not seen in use may still be. */
  #unfollowed(targets: Target[], seen: Target[], call: Call): Target[] {
    const accessed = new Set(seen.map(({ tenant }) => tenant));
    return targets.flatMap(({ tenant, pointer }): Target[] => {
      if (pointer.remark === 'descriptor') return [{ tenant, pointer }];
      if (accessed.has(tenant)) return [];
      const isRuledOut =
        pointer.maybeAnEnd || pointer.remark === 'table' || (weightOf(pointer) < FIRM && isHandWritten(call));
      if (!isRuledOut) return [{ tenant, pointer: { ...pointer, watch: 'unfollowed' } }];
      this.#parts.ledger.setAside('not-followed', call);
      return [];
    });
  }

  #overrun(run: FootprintRun, pieces: Piece[], call: Call): Overrun | undefined {
    for (let index = 1; index < pieces.length; index++) {
      const [low, high] = [pieces[index - 1]!, pieces[index]!];
      // Two arguments may lie side by side, but no kernel writes through the padding between them on purpose.
      const crossesPadding = low.isArgument && high.isArgument && run.mode !== 'read' && isPadded(low.tenant!.block);
      if (low.isArgument === high.isArgument && !crossesPadding) continue;
      if (run.mode === 'read' && isVendors(call)) {
        this.#parts.ledger.setAside('library-over-read', call);
        pieces.splice(0, pieces.length, ...pieces.filter(({ isArgument }) => isArgument));
        return undefined;
      }
      const [inside, outside] = low.isArgument ? [low, high] : [high, low];
      const into = outside.tenant?.block.freeTime === null ? outside.tenant : undefined;
      return { from: inside.tenant!, into, pointer: pointerTo(outside, run) };
    }
    return undefined;
  }

  /** A graph's arguments may be blocks that are long freed, so they are tried before the present owners. */
  #split({ address, size }: FootprintRun, given: RangeMap<Piece>): Piece[] {
    const { lifetimes, shadow } = this.#parts;
    const pieces: Piece[] = [];
    for (let start = address, last = address + BigInt(size); start < last; start = pieces.at(-1)!.end) {
      const argument = given.containing(start);
      if (argument) {
        pieces.push({ ...argument, start, end: lower(last, argument.end) });
        continue;
      }
      const present = lifetimes.tenantAt(start);
      const freed = present ? undefined : shadow.freedAt(start);
      const limit = lower(last, given.above(start)?.start);
      const end = present
        ? present.end
        : lower(lower(limit, lifetimes.nextStart(start)), freed?.end ?? shadow.nextFreed(start));
      pieces.push({ start, end: lower(limit, end), tenant: present ?? freed?.tenant, isArgument: false });
    }
    return pieces;
  }
}
