// What each of a device's largest call sites, or each role, holds over time.
import { firstIndex, inTimeOrder } from '../allocator/history.ts';
import type { CallSites, Origin } from './call-sites.ts';
import { ROLE_NAMES } from './roles.ts';

/** As many as have colours that can be told apart. */
const MOST_BANDS = 9;
/** The bands' levels are kept every so many changes, so that no question replays more. */
const STRIDE = 256;

export class UsageBands {
  /** From the bottom up: the steadiest first, so that what grows shows against a level floor. */
  readonly bands: { name: string; rank: number }[];
  readonly changeCount: number;
  readonly #times: Float64Array;
  readonly #bytes: Float64Array;
  /** `bands.length` for a site without one. */
  readonly #band: Uint8Array;
  readonly #totals: Float64Array;
  /** For each stride: the bands' levels before it, and its change with the highest total. */
  readonly #before: Float64Array[] = [];
  readonly #highest: number[] = [];

  constructor(sites: CallSites, by: 'site' | 'role') {
    const { count, allocTime, freeTime, size } = sites.history.blocks;
    const keyOf = (origin: Origin) => (by === 'role' ? origin.role : sites.ownerKey(origin));
    const groups = [...Map.groupBy(sites.origins, keyOf).values()];
    const groupOf = new Int32Array(sites.origins.length);
    groups.forEach((origins, group) => origins.forEach(({ index }) => (groupOf[index] = group)));

    const frees = inTimeOrder(freeTime, (block) => sites.counts(block));
    const [times, bytes] = [new Float64Array(count + frees.length), new Float64Array(count + frees.length)];
    const changed = new Int32Array(times.length);
    let changes = 0;
    const change = (block: number, time: number, sign: number) => {
      times[changes] = time;
      bytes[changes] = sign * size[block]!;
      changed[changes++] = groupOf[sites.originOf[block]!]!;
    };
    for (let block = 0, free = 0; block < count || free < frees.length;) {
      const freed = frees[free];
      if (freed !== undefined && freed < block && (block === count || freeTime[freed]! <= allocTime[block]!)) {
        change(frees[free++]!, freeTime[freed]!, -1);
      } else if (sites.counts(block++)) change(block - 1, allocTime[block - 1]!, 1);
    }

    const held = groups.map((origins) => ({ origins, now: 0, most: 0, sum: 0 }));
    for (let i = 0; i < changes; i++) {
      const group = held[changed[i]!]!;
      group.most = Math.max(group.most, (group.now += bytes[i]!));
      group.sum += bytes[i]! * (changes - i);
    }
    const largest = held
      .filter(({ most }) => most > 0)
      .sort((a, b) => b.most - a.most)
      .slice(0, MOST_BANDS);
    const stacked = largest.toSorted((a, b) => b.sum / b.most - a.sum / a.most);
    this.bands = stacked.map((group) => ({
      name: by === 'role' ? ROLE_NAMES[group.origins[0]!.role] : sites.callSite(group.origins).name,
      rank: largest.indexOf(group),
    }));

    const bandOf = held.map((group) => (stacked.includes(group) ? stacked.indexOf(group) : stacked.length));
    this.changeCount = changes;
    this.#times = times;
    this.#bytes = bytes;
    this.#band = new Uint8Array(changes);
    this.#totals = new Float64Array(changes);
    const levels = new Float64Array(stacked.length + 1);
    for (let i = 0, total = 0; i < changes; i++) {
      if (i % STRIDE === 0) {
        this.#before.push(levels.slice());
        this.#highest.push(i);
      }
      levels[(this.#band[i] = bandOf[changed[i]!]!)]! += bytes[i]!;
      this.#totals[i] = total += bytes[i]!;
      if (total > this.#totals[this.#highest.at(-1)!]!) this.#highest[this.#highest.length - 1] = i;
    }
  }

  /** How many changes come before a time. */
  changesBefore(time: number): number {
    return firstIndex(this.changeCount, (i) => this.#times[i]! >= time);
  }

  timeOf(change: number): number {
    return change < this.changeCount ? this.#times[change]! : Infinity;
  }

  /** The first of the changes from `first` to before `end` that leaves the most allocated. */
  fullest(first: number, end: number): number {
    let best = first;
    for (let i = first; i < end;) {
      const whole = i % STRIDE === 0 && i + STRIDE <= end;
      const candidate = whole ? this.#highest[i / STRIDE]! : i;
      if (this.#totals[candidate]! > this.#totals[best]!) best = candidate;
      i += whole ? STRIDE : 1;
    }
    return best;
  }

  /** Each band's bytes once a change is made. */
  after(change: number): Float64Array {
    const stride = Math.floor(change / STRIDE);
    const levels = this.#before[stride]!.slice();
    for (let i = stride * STRIDE; i <= change; i++) levels[this.#band[i]!]! += this.#bytes[i]!;
    return levels;
  }
}
