// Reads pickle protocols 2 to 5 as a stream. It knows no way to import or call anything.
import { formatBytes } from '../../../../analysis/units.ts';
import type { Input } from '../../../format.ts';
import { InputError } from '../../../input-error.ts';
import { LIMITS } from '../../../limits.ts';
import { damaged, FETCHED, Machine, UNMEMOISED } from './machine.ts';
import {
  EMPTY_DICT,
  EMPTY_LIST,
  FALSE,
  handleOf,
  NONE,
  NUMBER,
  type Packer,
  PickleFault,
  TRUE,
  type Values,
  WIDE,
} from './values.ts';

/** The bytes of each opcode's fixed argument. */
const ARGUMENT_BYTES = new Uint8Array(256);
for (const [bytes, opcodes] of [
  [1, 'hqKCU\x80\x8a\x8c'],
  [2, 'M'],
  [4, 'jrJXBT\x8b'],
  [8, 'G\x8d\x8e\x95\x96'],
] as const) {
  for (const opcode of opcodes) ARGUMENT_BYTES[opcode.charCodeAt(0)] = bytes;
}

/** GLOBAL, INST, STACK_GLOBAL, the extension codes, persistent ids, and the opcodes that call or build. */
const NEEDS_CODE = 'ci\x93\x82\x83\x84PQRbo\x81\x92';

/** The stack is checked once for this many bytes, each of which can push one value at most. */
const SLICE_BYTES = 64 * 1024;

/** The pickle's value, and its length in bytes. */
export async function unpickle(
  input: Input,
  values: Values,
  packer: Packer,
): Promise<{ root: unknown; length: number }> {
  const reader = new OpcodeReader(new Machine(values, packer), values);
  let rest: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of input.chunks()) {
      // Reading on past the end lets gzip check its sum.
      if (!reader.stopped) rest = reader.read(rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk);
    }
  } catch (error) {
    throw error instanceof PickleFault ? new InputError(input.path, error.message, reader.offset) : error;
  }
  if (!reader.stopped) throw new InputError(input.path, 'the pickle is cut short', reader.offset + rest.length);
  return { root: reader.root, length: reader.offset };
}

class OpcodeReader {
  /** The offset of the next opcode, or of the one at fault. */
  offset = 0;
  stopped = false;
  root: unknown;
  private readonly machine: Machine;
  private readonly values: Values;

  constructor(machine: Machine, values: Values) {
    this.machine = machine;
    this.values = values;
  }

  /** Runs every complete opcode, and returns what is left. */
  read(bytes: Buffer): Buffer {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = 0; ;) {
      this.machine.reserve(SLICE_BYTES + 1);
      const next = this.run(bytes, view, at, Math.min(at + SLICE_BYTES, bytes.length));
      if (next === at || this.stopped) return bytes.subarray(next);
      at = next;
    }
  }

  /** Opcodes are spelt as literals, since V8 makes a jump table only of those. */
  private run(bytes: Buffer, view: DataView, from: number, until: number): number {
    const { machine } = this;
    const { handles, numbers } = machine;
    const end = bytes.length;
    let top = machine.top;
    let at = from;
    try {
      opcodes: while (at < until) {
        const opcode = bytes[at]!;
        const argument = at + 1;
        let next = argument + ARGUMENT_BYTES[opcode]!;
        if (next > end) break;
        switch (opcode) {
          case 0x68: // BINGET
          case 0x6a: {
            // LONG_BINGET
            const handle = machine.memo[opcode === 0x68 ? bytes[argument]! : view.getUint32(argument, true)];
            if (!handle) throw damaged('it refers to a value that it never stored');
            handles[top] = handle;
            numbers[top++] = FETCHED;
            break;
          }
          case 0x94: // MEMOIZE
            machine.memoise(top - 1, machine.memoCount);
            break;
          case 0x71: // BINPUT
            machine.memoise(top - 1, bytes[argument]!);
            break;
          case 0x72: {
            // LONG_BINPUT
            const index = view.getUint32(argument, true);
            if (index > this.offset + at - from + 0xffff) throw damaged(`memo index ${index} is out of all proportion`);
            machine.memoise(top - 1, index);
            break;
          }
          case 0x4b: // BININT1
            handles[top] = NUMBER;
            numbers[top++] = bytes[argument]!;
            break;
          case 0x4d: // BININT2
            handles[top] = NUMBER;
            numbers[top++] = view.getUint16(argument, true);
            break;
          case 0x4a: // BININT
            handles[top] = NUMBER;
            numbers[top++] = view.getInt32(argument, true);
            break;
          case 0x47: // BINFLOAT
            handles[top] = NUMBER;
            numbers[top++] = view.getFloat64(argument);
            break;
          case 0x8a: // LONG1
          case 0x8b: {
            // LONG4
            const length = declaredLength(view, argument, next);
            if (next + length > end) break opcodes;
            this.integer(bytes, next, length, top++);
            next += length;
            break;
          }
          case 0x8c: // SHORT_BINUNICODE
          case 0x58: // BINUNICODE
          case 0x8d: // BINUNICODE8
          case 0x43: // SHORT_BINBYTES
          case 0x42: // BINBYTES
          case 0x8e: // BINBYTES8
          case 0x96: // BYTEARRAY8
          case 0x55: // SHORT_BINSTRING
          case 0x54: {
            // BINSTRING
            const length = declaredLength(view, argument, next);
            if (next + length > end) break opcodes;
            handles[top++] = this.values.decodeString(bytes, next, next + length);
            next += length;
            break;
          }
          case 0x7d: // EMPTY_DICT
            handles[top] = EMPTY_DICT;
            numbers[top++] = UNMEMOISED;
            break;
          case 0x5d: // EMPTY_LIST
          case 0x29: // EMPTY_TUPLE
          case 0x8f: // EMPTY_SET
            handles[top] = EMPTY_LIST;
            numbers[top++] = UNMEMOISED;
            break;
          case 0x28: // MARK
            machine.mark(top);
            break;
          case 0x65: // APPENDS
          case 0x90: // ADDITEMS
          case 0x61: {
            // APPEND
            const first = opcode === 0x61 ? top - 1 : machine.popMark(top);
            machine.append(first, top);
            top = first;
            break;
          }
          case 0x75: // SETITEMS
          case 0x73: {
            // SETITEM
            const first = opcode === 0x73 ? top - 2 : machine.popMark(top);
            machine.setItems(first, top);
            top = first;
            break;
          }
          case 0x2e: // STOP
            this.root = machine.valueAt(top - 1);
            this.stopped = true;
            break opcodes;
          default:
            top = this.rare(opcode, bytes, argument, top);
        }
        at = next;
      }
    } finally {
      machine.top = top;
      this.offset += at - from;
    }
    return at;
  }

  /** Returns the new height of the stack. */
  private rare(opcode: number, bytes: Buffer, argument: number, top: number): number {
    const { machine } = this;
    switch (opcode) {
      case 0x85: // TUPLE1
      case 0x86: // TUPLE2
      case 0x87: // TUPLE3
      case 0x74: // TUPLE
      case 0x6c: // LIST
      case 0x91: // FROZENSET
      case 0x64: {
        // DICT
        const first = opcode >= 0x85 && opcode <= 0x87 ? top - (opcode - 0x84) : machine.popMark(top);
        machine.collect(first, top, opcode === 0x64 ? EMPTY_DICT : EMPTY_LIST);
        return first + 1;
      }
      case 0x4e: // NONE
      case 0x88: // NEWTRUE
      case 0x89: // NEWFALSE
        machine.handles[top] = opcode === 0x4e ? NONE : opcode === 0x88 ? TRUE : FALSE;
        return top + 1;
      case 0x30: // POP
        if (top === 0) throw damaged('a value is missing');
        return top - 1;
      case 0x31: // POP_MARK
        return machine.popMark(top);
      case 0x80: // PROTO
        if (bytes[argument]! > 5) throw new PickleFault(`pickle protocol ${bytes[argument]} is not one of 2 to 5`);
        return top;
      case 0x95: // FRAME, which only helps a reader to buffer
        if (bytes.readBigUInt64LE(argument) >> 32n) throw damaged('a frame declares a length of over 4 GiB');
        return top;
    }
    if (!NEEDS_CODE.includes(String.fromCharCode(opcode))) throw damaged(`unknown opcode 0x${opcode.toString(16)}`);
    const name = this.globalName(opcode, bytes, argument, top);
    const what = /^[\w.]{1,200}$/.test(name) ? `the global ${name}` : 'a global';
    throw new PickleFault(`refused: the pickle names ${what}, which could run code; snapshots hold only data`);
  }

  private globalName(opcode: number, bytes: Buffer, argument: number, top: number): string {
    if (opcode === 0x63 || opcode === 0x69)
      return bytes
        .toString('latin1', argument, argument + 256)
        .split('\n', 2)
        .join('.');
    const parts = opcode === 0x93 && top >= 2 ? [this.machine.valueAt(top - 2), this.machine.valueAt(top - 1)] : [];
    return parts.filter((part) => typeof part === 'string').join('.');
  }

  /** Pushes a little-endian two's-complement integer. One that needs more than 64 bits becomes NaN. */
  private integer(bytes: Buffer, from: number, length: number, slot: number): void {
    const sign = length > 0 && bytes[from + length - 1]! >= 0x80 ? 0xff : 0;
    let low = 0;
    let high = 0;
    for (let i = 0; i < 4; i++) {
      low |= (i < length ? bytes[from + i]! : sign) << (8 * i);
      high |= (i + 4 < length ? bytes[from + i + 4]! : sign) << (8 * i);
    }
    const fits = length <= 8 || (length === 9 && bytes[from + 8] === 0);
    const narrow = length <= 8 && high >= -0x200000 && high < 0x200000;
    this.machine.handles[slot] = narrow || !fits ? NUMBER : handleOf(WIDE, this.values.wides.id(low, high));
    this.machine.numbers[slot] = fits ? high * 2 ** 32 + (low >>> 0) : NaN;
  }
}

function declaredLength(view: DataView, from: number, to: number): number {
  if (to - from === 1) return view.getUint8(from);
  const length = to - from === 4 ? view.getUint32(from, true) : Number(view.getBigUint64(from, true));
  if (length <= LIMITS.textBytes) return length | 0;
  throw new PickleFault(`a value declares ${formatBytes(length)}; the limit is ${formatBytes(LIMITS.textBytes)}`);
}
