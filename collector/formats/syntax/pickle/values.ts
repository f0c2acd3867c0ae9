// The values of a pickle, as 32-bit handles. A long snapshot memoises tens of millions of them,
// so the common ones are interned or packed by the caller, and only the rest become objects.
import { LIMITS } from '../../../limits.ts';
import { PairTable } from '../../../tables/pair-table.ts';

/** A kind in the low three bits, and an index above them. 0 is no value. */
export type Handle = number;

export const OBJECT = 0;
/** Its value lies beside it on the stack. */
export const NUMBER = 1;
export const STRING = 2;
/** An integer beyond 2^53, kept modulo 2^64. */
export const WIDE = 3;
/** A container that has no object yet. */
export const EMPTY = 4;
/** Kinds from here to 7 belong to the `Packer`. */
export const FIRST_PACKED = 5;

export const handleOf = (kind: number, index: number): Handle => (index << 3) | kind;
export const kindOf = (handle: Handle): number => handle & 7;
export const indexOf = (handle: Handle): number => handle >>> 3;

export const EMPTY_LIST = handleOf(EMPTY, 0);
export const EMPTY_DICT = handleOf(EMPTY, 1);
export const NONE = handleOf(OBJECT, 1);
export const FALSE = handleOf(OBJECT, 2);
export const TRUE = handleOf(OBJECT, 3);

/** The unpickler's stack. */
export interface Items {
  handles: Int32Array;
  numbers: Float64Array;
}

/** Keeps the containers that a format has many of in a form of its own. The `pack` methods return 0 to decline. */
export interface Packer {
  packDict(items: Items, from: number, to: number): Handle;
  packList(items: Items, from: number, to: number): Handle;
  /** What stands for a packed value inside an ordinary container. A packed list gives an array. */
  unpack(handle: Handle): unknown;
  append(list: unknown[], packed: Handle): void;
}

/** A fault in the pickle. The unpickler adds the file and the offset. */
export class PickleFault extends Error {}

const RECENT_STRINGS = 4096;
const SHORT_STRING_BYTES = 256;

/** Dicts become `Map`s; lists, tuples and sets become arrays; bytes become strings. */
export class Values {
  readonly strings: string[] = [];
  readonly wides = new PairTable();
  private readonly objects: unknown[] = [undefined, null, false, true];
  private readonly depths: number[] = [0, 0, 0, 0];
  private readonly stringIndexes = new Map<string, number>();
  private readonly recent = new Int32Array(RECENT_STRINGS);

  string(text: string): Handle {
    let index = this.stringIndexes.get(text);
    if (index === undefined) {
      this.checkCount();
      this.stringIndexes.set(text, (index = this.strings.push(text) - 1));
    }
    return handleOf(STRING, index);
  }

  /** Skips the decoding of a string that was seen lately. */
  decodeString(bytes: Buffer, from: number, to: number): Handle {
    if (to - from > SHORT_STRING_BYTES) return this.string(bytes.toString('utf8', from, to));
    let hash = 0;
    let allBits = 0;
    for (let at = from; at < to; at++) {
      hash = (Math.imul(hash, 31) + bytes[at]!) | 0;
      allBits |= bytes[at]!;
    }
    const slot = hash & (RECENT_STRINGS - 1);
    const seen = this.recent[slot]!;
    if (seen !== 0 && allBits < 0x80) {
      const text = this.strings[indexOf(seen)]!;
      let at = from;
      while (at < to && text.charCodeAt(at - from) === bytes[at]) at++;
      if (at === to && text.length === to - from) return seen;
    }
    return (this.recent[slot] = this.string(bytes.toString('utf8', from, to)));
  }

  object(value: unknown): Handle {
    this.checkCount();
    this.depths.push(1);
    return handleOf(OBJECT, this.objects.push(value) - 1);
  }

  /** Notes that one object now holds another. */
  nest(parent: Handle, child: Handle): void {
    const depth = this.depths[indexOf(child)]! + 1;
    if (depth > LIMITS.nesting) throw tooDeep();
    if (depth > this.depths[indexOf(parent)]!) this.depths[indexOf(parent)] = depth;
  }

  /** Any value that is not packed. */
  get(handle: Handle, number: number): unknown {
    switch (kindOf(handle)) {
      case NUMBER:
        return number;
      case STRING:
        return this.strings[indexOf(handle)];
      case WIDE:
        return this.wides.uint64(indexOf(handle));
      case EMPTY:
        return handle === EMPTY_LIST ? [] : new Map();
      default:
        return this.objects[indexOf(handle)];
    }
  }

  private checkCount(): void {
    if (this.objects.length + this.strings.length > LIMITS.pickleObjects) {
      throw new PickleFault(`the pickle holds more than ${LIMITS.pickleObjects} objects besides its history`);
    }
  }
}

export function tooDeep(): PickleFault {
  return new PickleFault(`the pickle is nested more than ${LIMITS.nesting} levels deep`);
}
