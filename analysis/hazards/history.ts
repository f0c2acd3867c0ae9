import { type Clock, precedes } from '../ordering/clock.ts';
import { covers, type PlacedAccess } from './placed-access.ts';

const FIRST_COMPACTION = 32;
const NONE: readonly PlacedAccess[] = [];

/** Whether a later access of the same timeline says all that an earlier one did. */
function repeats(later: PlacedAccess, earlier: PlacedAccess): boolean {
  return (
    covers(later, earlier) &&
    later.mode === earlier.mode &&
    later.block === earlier.block &&
    later.weight === earlier.weight &&
    later.watch === earlier.watch &&
    later.proven === earlier.proven &&
    later.rows === undefined
  );
}

/** The accesses of one block that may still be running. */
export class History {
  /** One list for each timeline, oldest first. */
  #chains: PlacedAccess[][] = [];
  #size = 0;
  #compactAt = FIRST_COMPACTION;

  add(access: PlacedAccess, complete: Readonly<Clock>): void {
    const chain = this.#chainOf(access.timeline);
    if (chain === undefined) {
      this.#chains.push([access]);
    } else if (repeats(access, chain[chain.length - 1]!)) {
      chain[chain.length - 1] = access;
      return;
    } else {
      chain.push(access);
    }
    if (++this.#size >= this.#compactAt) this.#compact(complete);
  }

  /** The accesses that a clock does not follow, each timeline's newest first. */
  notBefore(clock: Readonly<Clock>): readonly PlacedAccess[] {
    let found: PlacedAccess[] | undefined;
    for (const chain of this.#chains) {
      for (let index = chain.length - 1; index >= 0 && !precedes(chain[index]!, clock); index--) {
        (found ??= []).push(chain[index]!);
      }
    }
    return found ?? NONE;
  }

  newest(timeline: number): PlacedAccess | undefined {
    return this.#chainOf(timeline)?.at(-1);
  }

  #chainOf(timeline: number): PlacedAccess[] | undefined {
    for (const chain of this.#chains) if (chain[0]!.timeline === timeline) return chain;
    return undefined;
  }

  #compact(complete: Readonly<Clock>): void {
    const latestOfEachKind = (chain: PlacedAccess[]): PlacedAccess[] => {
      const running = chain.filter((access) => !precedes(access, complete));
      const kind = ({ from, to, block, mode, weight, watch, proven, rows }: PlacedAccess): string =>
        `${from} ${to} ${block.id} ${mode} ${weight} ${watch} ${proven} ${rows?.origin} ${rows?.width} ${rows?.pitch}`;
      return [...new Map(running.map((access) => [kind(access), access])).values()].sort((a, b) => a.tick - b.tick);
    };
    this.#chains = this.#chains.map(latestOfEachKind).filter((chain) => chain.length > 0);
    this.#size = this.#chains.reduce((size, chain) => size + chain.length, 0);
    this.#compactAt = Math.max(FIRST_COMPACTION, 2 * this.#size);
  }
}
