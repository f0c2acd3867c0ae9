// History entries as columns: 29 bytes each.
import type { Address, StackId } from '../../../analysis/events.ts';
import { PairTable } from '../../tables/pair-table.ts';

/** An entry's action is its index here; any other action is 0. */
export const ACTIONS = [
  '',
  'alloc',
  'free_requested',
  'free_completed',
  'segment_alloc',
  'segment_map',
  'segment_free',
  'segment_unmap',
  'oom',
  'annotate',
];
export const ALLOC = 1;
export const FREE_REQUESTED = 2;
export const FREE_COMPLETED = 3;
export const SEGMENT_ALLOC = 4;
export const SEGMENT_MAP = 5;
export const SEGMENT_FREE = 6;
export const SEGMENT_UNMAP = 7;
export const OOM = 8;
export const ANNOTATE = 9;

/** What many entries have in common. */
export interface Context {
  stream: Address | null;
  label: string | undefined;
  /** A pool's id as `first, second`, where the entry states it. */
  pool: string | null;
}

/** Consecutive entries of the table. */
export class Rows {
  readonly first: number;
  count = 1;

  constructor(first: number) {
    this.first = first;
  }
}

const PAGE_BITS = 14;
const IN_PAGE = (1 << PAGE_BITS) - 1;

class Page {
  readonly actions = new Uint8Array(1 << PAGE_BITS);
  /** Address id, stack and context id. */
  readonly ids = new Int32Array(3 << PAGE_BITS);
  /** Size and time. */
  readonly numbers = new Float64Array(2 << PAGE_BITS);
}

export class EntryTable {
  count = 0;
  readonly contexts: Context[] = [];
  private readonly pages: Page[] = [];
  private readonly addressIds = new PairTable();
  private readonly addresses: Address[] = [0n];

  /** Addresses recur, so each gets a small id from 1 up. */
  internAddress(low: number, high: number): number {
    const id = this.addressIds.id(low, high);
    if (id === this.addresses.length) this.addresses.push(this.addressIds.uint64(id));
    return id;
  }

  /** One more than the highest address id. */
  get addressCount(): number {
    return this.addresses.length;
  }

  addressOf(id: number): Address {
    return this.addresses[id]!;
  }

  add(action: number, addressId: number, size: number, timeUs: number, stack: StackId, context: number): number {
    const row = this.count++;
    const at = row & IN_PAGE;
    if (at === 0) this.pages.push(new Page());
    const { actions, ids, numbers } = this.page(row);
    actions[at] = action;
    ids[3 * at] = addressId;
    ids[3 * at + 1] = stack;
    ids[3 * at + 2] = context;
    numbers[2 * at] = size;
    numbers[2 * at + 1] = timeUs;
    return row;
  }

  action(row: number): number {
    return this.page(row).actions[row & IN_PAGE]!;
  }

  /** 0 when missing. An OOM entry keeps the card's free bytes here. */
  addressId(row: number): number {
    return this.page(row).ids[3 * (row & IN_PAGE)]!;
  }

  stack(row: number): StackId {
    return this.page(row).ids[3 * (row & IN_PAGE) + 1]!;
  }

  context(row: number): Context {
    return this.contexts[this.page(row).ids[3 * (row & IN_PAGE) + 2]!]!;
  }

  size(row: number): number {
    return this.page(row).numbers[2 * (row & IN_PAGE)]!;
  }

  /** Unix microseconds; 0 when missing. */
  timeUs(row: number): number {
    return this.page(row).numbers[2 * (row & IN_PAGE) + 1]!;
  }

  private page(row: number): Page {
    return this.pages[row >>> PAGE_BITS]!;
  }
}
