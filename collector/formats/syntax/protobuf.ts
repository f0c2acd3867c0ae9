// pbf trusts its input and rounds integers beyond 2^53. This adds the bounds, the wire types and exact addresses.
import { PbfReader } from 'pbf';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

const VARINT = 0;
const FIXED64 = 1;
const BYTES = 2;
const FIXED32 = 5;
const VARINT_BYTES = 10;

/** Where a message lies in the file. */
export interface Extent {
  start: number;
  end: number;
}

/** The value methods read the field that `fields` is visiting. */
export class Protobuf {
  readonly whole: Extent;
  private readonly path: string;
  private readonly bytes: Buffer;
  private readonly pbf: PbfReader;
  private type = VARINT;
  private start = 0;
  private end = 0;

  private constructor(path: string, bytes: Buffer) {
    this.path = path;
    this.bytes = bytes;
    this.pbf = new PbfReader(bytes);
    this.whole = { start: 0, end: bytes.length };
  }

  static async load(input: Input): Promise<Protobuf> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of input.chunks()) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > LIMITS.protobufBytes) {
        throw new InputError(input.path, `a protobuf cannot exceed ${formatBytes(LIMITS.protobufBytes)}`, length);
      }
    }
    return new Protobuf(input.path, Buffer.concat(chunks));
  }

  fields({ start, end }: Extent, visit: (field: number) => void): void {
    for (let at = start; at < end;) {
      const tag = this.varintAt(at, end);
      const type = tag & 7;
      if (tag < 8) throw this.damaged('a field has no number', at);
      let from = this.pbf.pos;
      let to: number;
      if (type === VARINT || type === BYTES) {
        const length = this.varintAt(from, end);
        if (type === BYTES) from = this.pbf.pos;
        to = type === BYTES ? from + length : this.pbf.pos;
      } else if (type === FIXED64 || type === FIXED32) to = from + (type === FIXED64 ? 8 : 4);
      else throw this.damaged(`unknown wire type ${type}`, at);
      if (to > end) throw this.overrun(at, end, `a field declares ${to - from} bytes, and only ${end - from} follow`);
      this.type = type;
      this.start = from;
      this.end = at = to;
      visit(tag >>> 3);
    }
  }

  message(): Extent {
    this.expect(BYTES);
    return { start: this.start, end: this.end };
  }

  string(): string {
    this.expect(BYTES);
    return this.bytes.toString('utf8', this.start, Math.min(this.end, this.start + LIMITS.nameLength));
  }

  int(): number {
    this.expect(VARINT);
    return this.varintAt(this.start, this.end, true);
  }

  uint64(): bigint {
    this.expect(VARINT);
    let value = 0n;
    for (let at = this.end - 1; at >= this.start; at--) value = (value << 7n) | BigInt(this.bytes[at]! & 0x7f);
    return BigInt.asUintN(64, value);
  }

  /** Adds a repeated field's values, packed or not. */
  intsInto(values: number[]): void {
    if (this.type !== BYTES) this.expect(VARINT);
    for (let at = this.start; at < this.end; at = this.pbf.pos) values.push(this.varintAt(at, this.end, true));
  }

  /** The first of a message's fields with this number, read by `read`. */
  field<T>(message: Extent, number: number, read: () => T): T | undefined {
    let value: T | undefined;
    this.fields(message, (field) => {
      if (field === number) value ??= read();
    });
    return value;
  }

  damaged(cause: string, offset: number): InputError {
    return new InputError(this.path, `the protobuf is damaged: ${cause}`, offset);
  }

  private varintAt(at: number, end: number, signed = false): number {
    let last = at;
    while (last < end && last < at + VARINT_BYTES && this.bytes[last]! >= 0x80) last++;
    if (last >= end) throw this.overrun(at, end, 'a number is unfinished');
    if (last === at + VARINT_BYTES) throw this.damaged('a number is too long', at);
    this.pbf.pos = at;
    return this.pbf.readVarint(signed);
  }

  private expect(type: number): void {
    if (this.type !== type) throw this.damaged('a field has the wrong type', this.start);
  }

  private overrun(offset: number, end: number, cause: string): InputError {
    if (end < this.bytes.length) return this.damaged(cause, offset);
    return new InputError(this.path, `the protobuf is cut short: ${cause}`, offset);
  }
}
