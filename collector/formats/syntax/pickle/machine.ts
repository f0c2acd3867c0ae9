// The stack and the memo of Python's pickle machine, for plain data only.
import { LIMITS } from '../../../limits.ts';
import { doubled } from '../../../tables/pair-table.ts';
import {
  EMPTY,
  EMPTY_DICT,
  EMPTY_LIST,
  FIRST_PACKED,
  type Handle,
  type Items,
  kindOf,
  NUMBER,
  OBJECT,
  type Packer,
  PickleFault,
  type Values,
} from './values.ts';

// Beside a container on the stack lies its place in the memo, or one of these.
export const UNMEMOISED = -1;
export const FETCHED = -2;

export class Machine implements Items {
  handles = new Int32Array(4096);
  numbers = new Float64Array(4096);
  /** The number of values on the stack. */
  top = 0;
  memo = new Int32Array(4096);
  memoCount = 0;
  readonly marks = new Int32Array(LIMITS.nesting);
  markCount = 0;
  private readonly values: Values;
  private readonly packer: Packer;

  constructor(values: Values, packer: Packer) {
    this.values = values;
    this.packer = packer;
  }

  /** Makes room for `count` more values, so that the pushes need no check of their own. */
  reserve(count: number): void {
    if (this.top > LIMITS.pickleStack) {
      throw new PickleFault(`more than ${LIMITS.pickleStack} values wait for their container`);
    }
    if (this.memoCount > LIMITS.pickleMemo)
      throw new PickleFault(`the memo has more than ${LIMITS.pickleMemo} entries`);
    while (this.memoCount + count > this.memo.length) this.memo = doubled(this.memo);
    while (this.top + count > this.handles.length) {
      this.handles = doubled(this.handles);
      this.numbers = doubled(this.numbers);
    }
  }

  push(handle: Handle, number: number): void {
    this.handles[this.top] = handle;
    this.numbers[this.top++] = number;
  }

  popMark(top: number): number {
    if (this.markCount === 0 || this.marks[this.markCount - 1]! > top) throw damaged('a mark is missing');
    return this.marks[--this.markCount]!;
  }

  memoise(slot: number, index: number): void {
    if (slot < 0) throw damaged('a value is missing');
    if (index > 2 * LIMITS.pickleMemo) throw damaged('a memo index is beyond the limit');
    while (index >= this.memo.length) this.memo = doubled(this.memo);
    if (this.memo[index] === 0) this.memoCount++;
    const handle = this.handles[slot]!;
    if (kindOf(handle) === NUMBER) {
      this.memo[index] = this.values.object(this.numbers[slot]);
    } else {
      this.memo[index] = handle;
      this.numbers[slot] = index;
    }
  }

  /** Adds the values from `from` to `to` to the list beneath them. */
  append(from: number, to: number): void {
    if (from < 1) throw damaged('a list is missing');
    const packed = this.handles[from - 1] === EMPTY_LIST ? this.packer.packList(this, from, to) : 0;
    if (packed !== 0) return this.replace(from - 1, packed);
    const list = this.container(from - 1);
    if (!Array.isArray(list)) throw damaged('items are added to something that is no list');
    this.fill(list, this.handles[from - 1]!, from, to);
  }

  /** Adds the keys and values from `from` to `to` to the dict beneath them. */
  setItems(from: number, to: number): void {
    if (from < 1 || (to - from) % 2 !== 0) throw damaged('a dict or one of its values is missing');
    const fresh = this.handles[from - 1] === EMPTY_DICT && to - from > 2;
    const packed = fresh ? this.packer.packDict(this, from, to) : 0;
    if (packed !== 0) return this.replace(from - 1, packed);
    const dict = this.container(from - 1);
    if (!(dict instanceof Map)) throw damaged('keys are added to something that is no dict');
    const parent = this.handles[from - 1]!;
    for (let slot = from; slot < to; slot += 2) dict.set(this.child(parent, slot), this.child(parent, slot + 1));
  }

  /** Replaces the values from `from` to `to` by one list, tuple or dict of them. */
  collect(from: number, to: number, empty: Handle): void {
    if (from < 0) throw damaged('a value is missing');
    this.handles.copyWithin(from + 1, from, to);
    this.numbers.copyWithin(from + 1, from, to);
    this.handles[from] = empty;
    this.numbers[from] = UNMEMOISED;
    if (empty === EMPTY_DICT) this.setItems(from + 1, to + 1);
    else this.append(from + 1, to + 1);
  }

  valueAt(slot: number): unknown {
    if (slot < 0) throw damaged('a value is missing');
    const handle = this.handles[slot]!;
    return kindOf(handle) >= FIRST_PACKED ? this.packer.unpack(handle) : this.values.get(handle, this.numbers[slot]!);
  }

  private fill(list: unknown[], parent: Handle, from: number, to: number): void {
    for (let slot = from; slot < to; slot++) {
      const handle = this.handles[slot]!;
      if (kindOf(handle) >= FIRST_PACKED) this.packer.append(list, handle);
      else list.push(this.child(parent, slot));
    }
    if (list.length > LIMITS.pickleStack) throw new PickleFault(`a list has more than ${LIMITS.pickleStack} items`);
  }

  private child(parent: Handle, slot: number): unknown {
    const kind = kindOf(this.handles[slot]!);
    if (kind === OBJECT) this.values.nest(parent, this.handles[slot]!);
    return kind === EMPTY && this.numbers[slot] !== FETCHED ? this.container(slot) : this.valueAt(slot);
  }

  /** The object at a slot, made now if it was empty or packed. */
  private container(slot: number): unknown {
    const value = this.valueAt(slot);
    if (kindOf(this.handles[slot]!) < EMPTY) return value;
    const own = Array.isArray(value) ? [...(value as unknown[])] : value;
    this.replace(slot, this.values.object(own));
    return own;
  }

  private replace(slot: number, handle: Handle): void {
    const index = this.numbers[slot]!;
    if (index === FETCHED) throw damaged('a value is changed after it was shared');
    this.handles[slot] = handle;
    if (index !== UNMEMOISED) this.memo[index | 0] = handle;
  }
}

export function damaged(cause: string): PickleFault {
  return new PickleFault(`the pickle is damaged: ${cause}`);
}
