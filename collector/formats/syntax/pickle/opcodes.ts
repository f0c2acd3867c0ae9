// The data opcodes of pickle protocols 2 to 5. There is no way here to import or call anything.
import { formatBytes } from '../../../../analysis/units.ts';
import { LIMITS } from '../../../limits.ts';
import { damaged, FETCHED, type Machine, UNMEMOISED } from './machine.ts';
import {
  EMPTY_DICT,
  EMPTY_LIST,
  FALSE,
  handleOf,
  NONE,
  NUMBER,
  PickleFault,
  tooDeep,
  TRUE,
  type Values,
  WIDE,
} from './values.ts';

/** GLOBAL, INST, STACK_GLOBAL, the extension codes, persistent ids, and the opcodes that call or build. */
const NEEDS_CODE = 'ci\x93\x82\x83\x84PQRbo\x81\x92';

/** Room on the stack and in the memo is made once for this many bytes, each of which can add one value at most. */
const SLICE_BYTES = 64 * 1024;
/** No opcode starts nearer than this to the end of a buffer, so its fixed argument needs no bounds check. */
const LOOKAHEAD = 16;
const LONGEST_OPCODE = 9;

/** Opcodes are spelt as literals, since V8 makes a jump table only of those. */
export class OpcodeReader {
  stopped = false;
  root: unknown;
  private readonly machine: Machine;
  private readonly values: Values;
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  /** Where `bytes` lies in the file, and the next opcode in `bytes`. */
  private base = 0;
  private at = 0;

  constructor(machine: Machine, values: Values) {
    this.machine = machine;
    this.values = values;
  }

  /** Of the next opcode, or of the one at fault. */
  get offset(): number {
    return this.base + this.at;
  }

  /** Runs the opcodes that are surely complete, and returns what is left. */
  read(bytes: Buffer): Buffer {
    this.base += this.at;
    this.at = 0;
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const end = bytes.length - LOOKAHEAD;
    while (this.at < end && this.runSlice(Math.min(this.at + SLICE_BYTES, end)));
    return bytes.subarray(this.at);
  }

  /** A fault in the padded last bytes of a pickle that has no STOP there only shows that it is cut short. */
  readLast(rest: Buffer): void {
    try {
      this.read(Buffer.concat([rest, Buffer.alloc(LOOKAHEAD)]));
    } catch (error) {
      const inPadding = this.at + LONGEST_OPCODE > rest.length && rest.at(-1) !== 0x2e;
      if (!(error instanceof PickleFault && inPadding)) throw error;
    }
  }

  private runSlice(until: number): boolean {
    this.machine.reserve(SLICE_BYTES + 1);
    for (;;) {
      this.runSimple(until);
      if (this.at >= until) return true;
      if (!this.runOther()) return false;
    }
  }

  /** Most opcodes, up to the first that needs a call. A loop without calls keeps its arrays in registers. */
  private runSimple(until: number): void {
    const { machine, view } = this;
    const { handles, numbers, memo, marks } = machine;
    let { top, memoCount } = machine;
    let { at } = this;
    opcodes: while (at < until) {
      const opcode = view.getUint8(at);
      if (opcode === 0x68 || opcode === 0x6a) {
        // BINGET, LONG_BINGET
        const index = opcode === 0x68 ? view.getUint8(at + 1) : view.getInt32(at + 1, true);
        const handle = index >= 0 && index < memo.length ? memo[index]! : 0;
        if (handle === 0) break;
        handles[top] = handle;
        numbers[top++] = FETCHED;
        at += opcode === 0x68 ? 2 : 5;
        continue;
      }
      switch (opcode) {
        case 0x94: // MEMOIZE
          if (top === 0 || handles[top - 1] === NUMBER || memo[memoCount] !== 0) break opcodes;
          memo[memoCount] = handles[top - 1]!;
          numbers[top - 1] = memoCount++;
          at += 1;
          break;
        case 0x28: // MARK
          if (machine.markCount === marks.length) break opcodes;
          marks[machine.markCount++] = top;
          at += 1;
          break;
        case 0x7d: // EMPTY_DICT
        case 0x5d: // EMPTY_LIST
        case 0x29: // EMPTY_TUPLE
        case 0x8f: // EMPTY_SET
          handles[top] = opcode === 0x7d ? EMPTY_DICT : EMPTY_LIST;
          numbers[top++] = UNMEMOISED;
          at += 1;
          break;
        case 0x4b: // BININT1
        case 0x4d: // BININT2
          handles[top] = NUMBER;
          numbers[top++] = opcode === 0x4b ? view.getUint8(at + 1) : view.getUint16(at + 1, true);
          at += opcode === 0x4b ? 2 : 3;
          break;
        case 0x4a: // BININT
          handles[top] = NUMBER;
          numbers[top++] = view.getInt32(at + 1, true);
          at += 5;
          break;
        case 0x8a: {
          // LONG1, when it is an address or a time that a double holds exactly
          const length = view.getUint8(at + 1);
          if (length < 5 || length > 8) break opcodes;
          const unused = 64 - 8 * length;
          const high = (view.getInt32(at + 6, true) << unused) >> unused;
          if (high < -0x200000 || high >= 0x200000) break opcodes;
          handles[top] = NUMBER;
          numbers[top++] = high * 0x100000000 + view.getUint32(at + 2, true);
          at += 2 + length;
          break;
        }
        default:
          break opcodes;
      }
    }
    machine.top = top;
    machine.memoCount = memoCount;
    this.at = at;
  }

  /** Runs one opcode. False at the end of the pickle, or when more bytes are needed. */
  private runOther(): boolean {
    const { machine, view, at } = this;
    const { top } = machine;
    const opcode = view.getUint8(at);
    switch (opcode) {
      case 0x65: // APPENDS
      case 0x90: // ADDITEMS
      case 0x61: // APPEND
        machine.append((machine.top = opcode === 0x61 ? top - 1 : machine.popMark(top)), top);
        return this.skip(1);
      case 0x75: // SETITEMS
      case 0x73: // SETITEM
        machine.setItems((machine.top = opcode === 0x73 ? top - 2 : machine.popMark(top)), top);
        return this.skip(1);
      case 0x8c: // SHORT_BINUNICODE
      case 0x43: // SHORT_BINBYTES
      case 0x55: // SHORT_BINSTRING
      case 0x8a: // LONG1
        return this.pushCounted(opcode === 0x8a, at + 2, view.getUint8(at + 1));
      case 0x58: // BINUNICODE
      case 0x42: // BINBYTES
      case 0x54: // BINSTRING
      case 0x8b: // LONG4
        return this.pushCounted(opcode === 0x8b, at + 5, allowed(view.getUint32(at + 1, true)));
      case 0x8d: // BINUNICODE8
      case 0x8e: // BINBYTES8
      case 0x96: // BYTEARRAY8
        return this.pushCounted(false, at + 9, allowed(Number(view.getBigUint64(at + 1, true))));
      case 0x94: // MEMOIZE
        machine.memoise(top - 1, machine.memoCount);
        return this.skip(1);
      case 0x71: // BINPUT
        machine.memoise(top - 1, view.getUint8(at + 1));
        return this.skip(2);
      case 0x72: {
        // LONG_BINPUT
        const index = view.getUint32(at + 1, true);
        if (index > this.offset + 0xffff) throw damaged(`memo index ${index} is out of all proportion`);
        machine.memoise(top - 1, index);
        return this.skip(5);
      }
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
        machine.top = first + 1;
        return this.skip(1);
      }
      default:
        return this.runRare(opcode);
    }
  }

  private runRare(opcode: number): boolean {
    const { machine, view, at } = this;
    switch (opcode) {
      case 0x47: // BINFLOAT
        machine.push(NUMBER, view.getFloat64(at + 1));
        return this.skip(9);
      case 0x4e: // NONE
      case 0x88: // NEWTRUE
      case 0x89: // NEWFALSE
        machine.push(opcode === 0x4e ? NONE : opcode === 0x88 ? TRUE : FALSE, UNMEMOISED);
        return this.skip(1);
      case 0x30: // POP
      case 0x31: // POP_MARK
        machine.top = opcode === 0x30 ? Math.max(0, machine.top - 1) : machine.popMark(machine.top);
        return this.skip(1);
      case 0x80: // PROTO
        if (view.getUint8(at + 1) > 5)
          throw new PickleFault(`pickle protocol ${view.getUint8(at + 1)} is not one of 2 to 5`);
        return this.skip(2);
      case 0x95: // FRAME, which only helps a reader to buffer
        if (view.getUint32(at + 5, true) > 0) throw damaged('a frame declares a length of over 4 GiB');
        return this.skip(9);
      case 0x2e: // STOP
        this.root = machine.valueAt(machine.top - 1);
        this.stopped = true;
        return false;
      case 0x28: // MARK, and the two GETs, come here only when they fail
        throw tooDeep();
      case 0x68:
      case 0x6a:
        throw damaged('it refers to a value that it never stored');
    }
    if (!NEEDS_CODE.includes(String.fromCharCode(opcode))) throw damaged(`unknown opcode 0x${opcode.toString(16)}`);
    const name = this.globalName(opcode);
    const what = /^[\w.]{1,200}$/.test(name) ? `the global ${name}` : 'a global';
    throw new PickleFault(`refused: the pickle names ${what}, which could run code; snapshots hold only data`);
  }

  private skip(bytes: number): true {
    this.at += bytes;
    return true;
  }

  private pushCounted(isInteger: boolean, from: number, length: number): boolean {
    if (from + length > this.bytes.length) return false;
    if (isInteger) this.pushInteger(from, length);
    else this.machine.push(this.values.decodeString(this.bytes, from, from + length), UNMEMOISED);
    this.at = from + length;
    return true;
  }

  /** Little-endian two's complement. One that needs more than 64 bits becomes NaN. */
  private pushInteger(from: number, length: number): void {
    const { bytes } = this;
    const sign = length > 0 && bytes[from + length - 1]! >= 0x80 ? 0xff : 0;
    let low = 0;
    let high = 0;
    for (let i = 0; i < 4; i++) {
      low |= (i < length ? bytes[from + i]! : sign) << (8 * i);
      high |= (i + 4 < length ? bytes[from + i + 4]! : sign) << (8 * i);
    }
    if (length > 9 || (length === 9 && bytes[from + 8] !== 0)) this.machine.push(NUMBER, NaN);
    else if (length <= 4) this.machine.push(NUMBER, low);
    else this.machine.push(handleOf(WIDE, this.values.wides.id(low, high)), UNMEMOISED);
  }

  private globalName(opcode: number): string {
    const { machine, bytes, at } = this;
    if (opcode === 0x63 || opcode === 0x69)
      return bytes
        .toString('latin1', at + 1, at + 256)
        .split('\n', 2)
        .join('.');
    const parts =
      opcode === 0x93 && machine.top >= 2 ? [2, 1].map((depth) => machine.valueAt(machine.top - depth)) : [];
    return parts.filter((part) => typeof part === 'string').join('.');
  }
}

function allowed(length: number): number {
  if (length <= LIMITS.textBytes) return length | 0;
  throw new PickleFault(`a value declares ${formatBytes(length)}; the limit is ${formatBytes(LIMITS.textBytes)}`);
}
