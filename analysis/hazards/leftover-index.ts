// The work that freed blocks left running, where there is too much of it to hand from each tenant to the next.
import { FIRM } from '../evidence/weight.ts';
import { distance, LARGEST_EXACT, type Range, RangeMap } from '../memory/range-map.ts';
import type { Clock, Stamp } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import { AccessIndex, type Query } from './access-index.ts';
import type { Entry } from './access-tree.ts';
import { CROWDING } from './crowding.ts';
import { covers, type PlacedAccess, type Span } from './placed-access.ts';

/** An earlier tenant's access, placed in the bytes of the block that now holds it. */
export interface Leftover extends Span, Stamp {
  access: PlacedAccess;
}

/** It has its own copy of the stamp, since the access is seldom needed and has long left the processor's cache. */
export const leftoverOf = (from: number, to: number, { timeline, tick }: Stamp, access: PlacedAccess): Leftover => ({
  from,
  to,
  timeline,
  tick,
  access,
});

/** Entries hold addresses as numbers, so none lies above `LARGEST_EXACT`. */
const spanOf = ({ start, end }: Range): Span => ({ from: distance(0n, start), to: distance(0n, end) });

const within = (span: Span, { from, to, access }: Entry): Leftover =>
  leftoverOf(Math.max(from, span.from) - span.from, Math.min(to, span.to) - span.from, access, access);

/** Leftovers go in and come out counted from the start of a range. */
export class LeftoverIndex {
  readonly #complete: Readonly<Clock>;
  readonly #index: AccessIndex;
  /** Every entry lies in these. */
  #places = new RangeMap<Range>();
  /** Where each owner's leftovers no longer count. They are cut out as searches come upon them. */
  readonly #dismissed = new WeakMap<Block, RangeMap<Range>>();
  /** What the cuts of the present search have left of their entries. */
  #remainders: Entry[] = [];

  constructor(complete: Readonly<Clock>) {
    this.#complete = complete;
    this.#index = new AccessIndex(complete);
  }

  /** False if it has nothing in a range. Blocks elsewhere need not pay for a crowd. */
  reaches({ start, end }: Range): boolean {
    return !this.#index.isEmpty && this.#places.overlapping(start, end, 1).length > 0;
  }

  /** Takes a long list, which is newest first, and returns a short one. */
  absorb(range: Range, leftovers: Leftover[]): Leftover[] {
    if (leftovers.length <= CROWDING.mostListed || range.end > LARGEST_EXACT) return leftovers;
    if (this.#index.isEmpty) this.#places = new RangeMap();
    this.#places.overwrite({ start: range.start, end: range.end });
    const start = spanOf(range).from;
    const placed = leftovers.map(({ from, to, access }) => ({ from: start + from, to: start + to, access }));
    this.#index.add(placed.reverse().sort((a, b) => a.access.call.time - b.access.call.time));
    return [];
  }

  /** The newest that may conflict with an access in a range. */
  unordered(range: Range, query: Query, clock: Readonly<Clock>): Leftover[] {
    const span = spanOf(range);
    return this.#find(range, query, clock, () => true).map((entry) => within(span, entry));
  }

  all(range: Range): Leftover[] {
    if (!this.reaches(range) || range.end > LARGEST_EXACT) return [];
    const span = spanOf(range);
    const running = () => this.#index.all(span, this.#complete);
    for (const entry of running()) this.#cutDismissed(entry);
    this.#restoreRemainders();
    return running()
      .sort((a, b) => b.serial - a.serial)
      .map((entry) => within(span, entry));
  }

  dismiss(range: Range, owner: Block): void {
    if (!this.reaches(range)) return;
    if (!this.#dismissed.has(owner)) this.#dismissed.set(owner, new RangeMap());
    this.#dismissed.get(owner)!.overwrite({ start: range.start, end: range.end });
  }

  remove(range: Range, which: (access: PlacedAccess) => boolean = () => true): void {
    if (!this.reaches(range) || range.end > LARGEST_EXACT) return;
    const span = spanOf(range);
    for (const entry of this.#index.all(span, this.#complete)) if (which(entry.access)) this.#cut(entry, [span]);
    this.#restoreRemainders();
  }

  /** As `remove`, in some bytes of a range, and giving up where many leftovers would stay. */
  removeNewest(range: Range, { from, to }: Span, which: (access: PlacedAccess) => boolean): void {
    const start = spanOf(range).from;
    const hole = { from: start + from, to: start + to };
    this.#find(range, { from, to, mode: 'write' }, this.#complete, (entry) => {
      // A guess spans its whole block, and would only be shredded.
      if (which(entry.access) && (entry.access.weight === FIRM || covers(hole, entry))) this.#cut(entry, [hole]);
      return !entry.isRemoved || !covers(hole, entry);
    });
  }

  /** After removals, which may have left nothing there. */
  retreatFrom(range: Range): void {
    const anyAccess = { from: 0, to: distance(range.start, range.end), mode: 'write' } as const;
    if (this.unordered(range, anyAccess, this.#complete).length === 0) this.#places.carve(range.start, range.end);
  }

  forgetComplete(): void {
    this.#index.forgetComplete();
  }

  #find(range: Range, { from, to, mode }: Query, clock: Readonly<Clock>, matters: (entry: Entry) => boolean): Entry[] {
    if (range.end > LARGEST_EXACT) return [];
    const start = spanOf(range).from;
    for (;;) {
      let isCut = false;
      const found = this.#index.find({ from: start + from, to: start + to, mode }, clock, (entry) => {
        if (!this.#cutDismissed(entry)) return matters(entry);
        isCut = true;
        return false;
      });
      this.#restoreRemainders();
      if (!isCut) return found;
    }
  }

  #cutDismissed(entry: Entry): boolean {
    const holes = this.#dismissed.get(entry.access.block)?.overlapping(BigInt(entry.from), BigInt(entry.to));
    if (holes?.length) this.#cut(entry, holes.map(spanOf));
    return entry.isRemoved;
  }

  /** `holes` are in order, and each overlaps the entry. */
  #cut(entry: Entry, holes: Span[]): void {
    entry.isRemoved = true;
    let { from } = entry;
    for (const hole of [...holes, { from: entry.to, to: entry.to }]) {
      if (from < hole.from) this.#remainders.push({ ...entry, from, to: hole.from });
      from = hole.to;
    }
  }

  #restoreRemainders(): void {
    if (this.#remainders.length === 0) return;
    this.#index.add(this.#remainders);
    this.#remainders = [];
  }
}
