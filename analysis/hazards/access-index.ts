// Many running accesses, to be searched by bytes and by order.
import FlatQueue from 'flatqueue';
import { isGenerated } from '../evidence/kernel-origin.ts';
import { requestedBytes } from '../memory/padding.ts';
import { type Clock, joinWholeTimeline, precedes } from '../ordering/clock.ts';
import { AccessTree, type Box, type Entry } from './access-tree.ts';
import { CROWDING } from './crowding.ts';
import { mayConflict, type PlacedAccess, type Span, type Use } from './placed-access.ts';

/** A tree is merged into the one before it once it has this share of its size. */
const MERGED_SHARE = 1 / 3;
/** Rows of further pitches are indexed by their whole span. */
const MOST_PITCHES = 8;

/** The bytes of an access that are indexed or searched for. */
export interface Extent extends Span {
  rows?: PlacedAccess['rows'];
}

/** In an index of several blocks, leave out `watch`: atomics spare each other only within one. */
export type Query = Extent & Use;

/** Accesses that rules weigh alike, so that the newest of them can stand for the rest. */
interface Kind extends Use {
  /** 0 unless they are indexed by their rows. */
  pitch: number;
  /** Never changed but by merging; oldest and largest first. */
  trees: AccessTree[];
}

const modulo = (offset: number, pitch: number): number => ((offset % pitch) + pitch) % pitch;

/** Whether a box may share bytes with an extent. Rows may run over the end of their pitch. */
function meeting({ from, to, rows }: Extent, pitch: number): (box: Box) => boolean {
  const [start, width] = rows?.pitch === pitch ? [rows.origin, rows.width] : [from, to - from];
  if (width >= pitch) return (box) => box.from < to && from < box.to;
  const left = modulo(start, pitch);
  const shifted = [left - pitch, left, left + pitch];
  return (box) => box.from < to && from < box.to && shifted.some((at) => box.left < at + width && at < box.right);
}

export class AccessIndex {
  readonly #complete: Readonly<Clock>;
  readonly #kinds = new Map<string, Kind>();
  readonly #pitches = new Set<number>();
  readonly #queue = new FlatQueue<AccessTree | Entry>();
  #serial = 0;

  /** What `complete` comes to cover is forgotten. */
  constructor(complete: Readonly<Clock>) {
    this.#complete = complete;
  }

  get isEmpty(): boolean {
    return this.#kinds.size === 0;
  }

  /** Oldest first. What is left of an entry keeps that entry's `serial`. */
  add(items: readonly (Extent & { access: PlacedAccess; serial?: number })[]): void {
    const added = new Map<Kind, Entry[]>();
    let kind: Kind | undefined;
    let previous: PlacedAccess | undefined;
    for (const { from, to, rows, access, serial = ++this.#serial } of items) {
      if (kind === undefined || !isAlike(access, previous!)) kind = this.#kindOf(access, rows?.pitch);
      previous = access;
      const left = kind.pitch && modulo(rows!.origin, kind.pitch);
      const right = kind.pitch && left + rows!.width;
      if (!added.has(kind)) added.set(kind, []);
      added.get(kind)!.push({ from, to, left, right, serial, access, isRemoved: false, section: 0 });
    }
    for (const [{ trees }, entries] of added) {
      while (trees.length > 0 && entries.length >= MERGED_SHARE * trees.at(-1)!.size) trees.pop()!.collect(entries);
      trees.push(AccessTree.of(entries, this.#complete));
    }
    this.forgetComplete();
  }

  forgetComplete(): void {
    for (const [key, kind] of this.#kinds) {
      kind.trees = kind.trees.filter(({ stamps }) => !this.#complete.covers(stamps));
      if (kind.trees.length === 0) this.#kinds.delete(key);
    }
  }

  /**
   * The entries that may conflict with a query, that a clock does not follow and that `matters` accepts, newest first.
   * `CROWDING` limits how many. `matters` may mark an entry as removed.
   */
  find(query: Query, clock: Readonly<Clock>, matters: (entry: Entry) => boolean): Entry[] {
    const found: Entry[] = [];
    for (const kind of this.#kinds.values()) {
      if (mayConflict(kind, query)) this.#search(kind, query, clock, matters, found);
    }
    return found.length > 1 ? found.sort((a, b) => b.serial - a.serial) : found;
  }

  /** Without a limit, and in no order. */
  all({ from, to }: Span, clock: Readonly<Clock>): Entry[] {
    const found: Entry[] = [];
    const visit = (tree: AccessTree): void => {
      if (tree.from >= to || from >= tree.to || clock.covers(tree.stamps)) return;
      tree.branches.forEach(visit);
      for (const entry of tree.ownEntries()) {
        if (entry.from < to && from < entry.to && !precedes(entry.access, clock)) found.push(entry);
      }
    };
    for (const { trees } of this.#kinds.values()) trees.forEach(visit);
    return found;
  }

  #search(kind: Kind, query: Query, clock: Readonly<Clock>, matters: (entry: Entry) => boolean, found: Entry[]): void {
    const queue = this.#queue;
    const meets = meeting(query, kind.pitch);
    const passed = clock.copy();
    let counts: Map<number, number> | undefined;
    for (const tree of kind.trees) if (meets(tree) && !passed.covers(tree.stamps)) queue.push(tree, -tree.serial);
    for (let next; (next = queue.pop());) {
      if (next instanceof AccessTree) {
        if (passed.covers(next.stamps)) continue;
        for (const branch of next.branches) if (meets(branch)) queue.push(branch, -branch.serial);
        for (const entry of next.ownEntries()) if (meets(entry)) queue.push(entry, -entry.serial);
      } else if (!precedes(next.access, passed) && matters(next)) {
        const { timeline } = next.access;
        const count = ((counts ??= new Map()).get(timeline) ?? 0) + 1;
        if (count === 1 && counts.size === CROWDING.mostTimelines) return queue.clear();
        found.push(next);
        counts.set(timeline, count);
        if (count === CROWDING.mostPerTimeline) joinWholeTimeline(passed, timeline);
      }
    }
  }

  #kindOf(access: PlacedAccess, rowPitch = 0): Kind {
    const { mode, weight, proven, watch, call, block } = access;
    if (rowPitch > 0 && this.#pitches.size < MOST_PITCHES) this.#pitches.add(rowPitch);
    const pitch = this.#pitches.has(rowPitch) ? rowPitch : 0;
    const key = `${mode} ${weight} ${proven} ${watch} ${pitch} ${isWhole(access)} ${mode === 'unknown' && isGenerated(call)}`;
    if (!this.#kinds.has(key)) this.#kinds.set(key, { mode, watch, block, pitch, trees: [] });
    return this.#kinds.get(key)!;
  }
}

const isWhole = ({ from, to, block }: PlacedAccess): boolean => to - from >= requestedBytes(block);

/** Spares most accesses the making of a key. */
const isAlike = (a: PlacedAccess, b: PlacedAccess): boolean =>
  a.mode === b.mode &&
  a.weight === b.weight &&
  a.proven === b.proven &&
  a.watch === b.watch &&
  a.rows?.pitch === b.rows?.pitch &&
  a.call.name === b.call.name &&
  isWhole(a) === isWhole(b);
