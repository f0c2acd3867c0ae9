import { type Clock, precedes } from '../ordering/clock.ts';
import { covers, type Touch } from './touch.ts';

const FIRST_COMPACTION = 32;
const NONE: readonly Touch[] = [];

/** Whether a later touch of the same timeline says all that an earlier one did. */
function repeats(later: Touch, earlier: Touch): boolean {
  return (
    covers(later, earlier) &&
    later.mode === earlier.mode &&
    later.firm === earlier.firm &&
    later.proven === earlier.proven &&
    later.rows === undefined
  );
}

/** The touches of one block that may still be running. */
export class History {
  /** One list for each timeline, oldest first. */
  #chains: Touch[][] = [];
  #size = 0;
  #compactAt = FIRST_COMPACTION;

  add(touch: Touch, complete: Readonly<Clock>): void {
    let chain: Touch[] | undefined;
    for (const candidate of this.#chains) if (candidate[0]!.timeline === touch.timeline) chain = candidate;
    if (chain === undefined) {
      this.#chains.push([touch]);
    } else if (repeats(touch, chain[chain.length - 1]!)) {
      chain[chain.length - 1] = touch;
      return;
    } else {
      chain.push(touch);
    }
    if (++this.#size >= this.#compactAt) this.#compact(complete);
  }

  /** The touches that a clock does not follow, each timeline's newest first. */
  notBefore(clock: Readonly<Clock>): readonly Touch[] {
    let found: Touch[] | undefined;
    for (const chain of this.#chains) {
      for (let index = chain.length - 1; index >= 0 && !precedes(chain[index]!, clock); index--) {
        (found ??= []).push(chain[index]!);
      }
    }
    return found ?? NONE;
  }

  #compact(complete: Readonly<Clock>): void {
    const latestOfEachKind = (chain: Touch[]): Touch[] => {
      const running = chain.filter((touch) => !precedes(touch, complete));
      const kind = ({ from, to, mode, firm, proven, rows }: Touch): string =>
        `${from} ${to} ${mode} ${firm} ${proven} ${rows?.width} ${rows?.pitch}`;
      return [...new Map(running.map((touch) => [kind(touch), touch])).values()].sort((a, b) => a.tick - b.tick);
    };
    this.#chains = this.#chains.map(latestOfEachKind).filter((chain) => chain.length > 0);
    this.#size = this.#chains.reduce((size, chain) => size + chain.length, 0);
    this.#compactAt = Math.max(FIRST_COMPACTION, 2 * this.#size);
  }
}
