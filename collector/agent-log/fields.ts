import type { Access, Address, Time } from '../../analysis/events.ts';

/** A fault within one record. Whoever catches it knows the file and the offset. */
export class DamagedRecord extends Error {}

export function unknownValue(what: string): never {
  throw new DamagedRecord(`a record has an unknown ${what}`);
}

export const valueOr = <Value, Otherwise>(values: readonly Value[], index: number, otherwise: Otherwise) =>
  index < values.length ? (values[index] as Value) : otherwise;

const ADDRESS_SLOTS = 1 << 15;
const MAX_DEVICES = 4096;
/** Up to here a number is put together without floating point. */
const SMALL_INTEGER_BITS = 28;

/** Reads the fields of one record after another, and keeps the state that their encoding shares. */
export class Fields {
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(this.bytes.buffer);
  position = 0;
  private end = 0;
  private readonly addresses = new Array<Address>(ADDRESS_SLOTS).fill(0n);
  private slotsInUse = 0;
  /** That of the latest record. */
  time: Time = 0;
  launches = 0;
  /** Where the log's first chunk starts on the process's clock. Times count from there. */
  origin = 0;

  /** Forgets what earlier records said, as a chunk begins. */
  restart(time: Time, launches: number): void {
    this.addresses.fill(0n, 0, this.slotsInUse);
    this.slotsInUse = 0;
    this.time = time;
    this.launches = launches;
  }

  begin(bytes: Buffer, start: number, end: number): void {
    if (bytes !== this.bytes) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = bytes;
    this.position = start;
    this.end = end;
  }

  get atEnd(): boolean {
    return this.position === this.end;
  }

  private take(count: number): number {
    const start = this.position;
    if ((this.position += count) > this.end) throw new DamagedRecord('a record is shorter than its fields');
    return start;
  }

  /** Inexact above 2^53, which only the size of an absurd, failed request reaches. */
  number(): number {
    const first = this.bytes[this.take(1)]!;
    return first < 0x80 ? first : this.longNumber(first & 0x7f);
  }

  private longNumber(value: number): number {
    const { bytes } = this;
    for (let shift = 7; shift < SMALL_INTEGER_BITS; shift += 7) {
      const byte = bytes[this.take(1)]!;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    for (let scale = 2 ** SMALL_INTEGER_BITS; scale <= 2 ** 63; scale *= 0x80) {
      const byte = bytes[this.take(1)]!;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new DamagedRecord('a number has more than 64 bits');
  }

  /** A number that has to be exact. */
  integer(): number {
    return this.upTo(Number.MAX_SAFE_INTEGER, 'number');
  }

  upTo(limit: number, what: string): number {
    const value = this.number();
    if (value > limit) throw new DamagedRecord(`${what} ${value} is out of range`);
    return value;
  }

  /** The length of a list, each of whose items takes a byte or more. */
  count(): number {
    return this.upTo(this.end - this.position, 'count');
  }

  flag(): boolean {
    return this.upTo(1, 'flag') === 1;
  }

  oneOf<T>(values: readonly T[], what: string): T {
    return values[this.upTo(values.length - 1, what)]!;
  }

  size(): number | null {
    const stored = this.integer();
    return stored === 0 ? null : stored - 1;
  }

  /** The size of a request, which may be absurd. */
  request(): number {
    return Math.min(this.number(), Number.MAX_SAFE_INTEGER);
  }

  device(): number {
    return this.upTo(MAX_DEVICES, 'device') - 1;
  }

  now(): Time {
    return (this.time += this.upTo(Number.MAX_SAFE_INTEGER - this.time, 'time step'));
  }

  earlier(): Time {
    return Math.max(0, this.upTo(this.origin + this.time, 'earlier time') - this.origin);
  }

  address(): Address {
    const start = this.take(2);
    const slot = this.bytes[start]! | (this.bytes[start + 1]! << 8);
    if (slot < ADDRESS_SLOTS) return this.addresses[slot]!;
    this.slotsInUse = Math.max(this.slotsInUse, slot - ADDRESS_SLOTS + 1);
    return (this.addresses[slot - ADDRESS_SLOTS] = this.view.getBigUint64(this.take(8), true));
  }

  key(): string | null {
    const key = this.view.getBigUint64(this.take(8), true);
    return key ? key.toString(16) : null;
  }

  rows(): Access['rows'] {
    const [width, pitch] = [this.integer(), this.integer()];
    if (width === 0 || width >= pitch) throw new DamagedRecord('rows are empty or wider than their pitch');
    return { width, pitch };
  }

  peers(): number[] {
    return [this.integer(), this.integer()].filter(Boolean);
  }

  text(): string {
    const start = this.take(this.number());
    return this.bytes.toString('utf8', start, this.position);
  }
}
