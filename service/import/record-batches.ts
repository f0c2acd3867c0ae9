// Carries what an analysis yields to another thread. The frequent records go as numbers: cloning them as objects
// would cost more than storing them.
import type { Time } from '../../analysis/events.ts';
import type {
  AnalysisSink,
  Block,
  BlockAccess,
  Declaration,
  Levels,
  Operation,
  Segment,
} from '../../analysis/records.ts';
import type { JournalEntry, JournalSink } from '../../analysis/run/journal.ts';
import { accessCode, accessOf } from '../../db/packed-accesses.ts';

export interface Batch {
  /** Each record is its tag and then its fields. NaN stands for null. */
  numbers: Float64Array<ArrayBuffer>;
  /** The texts and the rarer records, which `numbers` name by their index. */
  objects: unknown[];
}

type Sink = AnalysisSink & Required<JournalSink>;

const TAG = { declaration: 0, segment: 1, journal: 2, block: 3, operation: 4, levels: 5 } as const;
/** The first of every batch's objects is null. */
const NO_TEXT = 0;
const NUMBERS_PER_BATCH = 1 << 16;
/** No record has more, apart from an operation's accesses. */
const MOST_FIELDS = 24;
const FIELDS_PER_ACCESS = 3;

export class BatchWriter implements Sink {
  readonly ignoresAccesses: boolean;
  readonly #send: (batch: Batch) => void;
  #numbers = new Float64Array(NUMBERS_PER_BATCH);
  #addresses = new BigUint64Array(this.#numbers.buffer);
  #length = 0;
  #objects: unknown[] = [null];
  readonly #texts = new Map<string, number>();

  /** `send` may transfer the batch's buffer. */
  constructor(send: (batch: Batch) => void, { ignoresAccesses = false } = {}) {
    this.#send = send;
    this.ignoresAccesses = ignoresAccesses;
  }

  declare(event: Declaration): void {
    this.#putWhole(TAG.declaration, event);
  }

  segment(segment: Segment): void {
    this.#putWhole(TAG.segment, segment);
  }

  journal(entry: JournalEntry): void {
    this.#putWhole(TAG.journal, entry);
  }

  block(block: Block): void {
    this.#begin(TAG.block);
    this.#put(block.id);
    this.#put(block.device);
    this.#put(Number(block.address !== null));
    if (block.address !== null) this.#addresses[this.#length++] = block.address;
    this.#put(block.requestedSize ?? NaN);
    this.#put(block.size);
    this.#put(block.pool ?? NaN);
    this.#put(block.stream ?? NaN);
    this.#putText(block.registration);
    this.#putText(block.label);
    this.#put(Number(block.preexisting));
    this.#put(block.allocTime);
    this.#put(block.allocStack);
    this.#put(block.freeTime ?? NaN);
    this.#put(block.freeStack);
    this.#put(block.reusableTime ?? NaN);
    this.#put(Number(block.deferred));
    this.#put(block.heldFor?.stream ?? NaN);
    if (block.heldFor) this.#put(block.heldFor.stack);
  }

  operation(operation: Operation): void {
    const { waitsFor, accesses } = operation;
    this.#begin(TAG.operation, accesses.length * FIELDS_PER_ACCESS);
    this.#put(operation.id);
    this.#put(operation.time);
    this.#putText(operation.kind);
    this.#put(operation.stream ?? NaN);
    this.#putText(operation.name);
    this.#putText(operation.operator);
    this.#put(operation.stack);
    this.#put(operation.forwardStack);
    this.#put(waitsFor?.stream ?? NaN);
    if (waitsFor) this.#put(waitsFor.time);
    this.#put(accesses.length);
    for (const access of accesses) {
      this.#put(accessCode(access));
      this.#put(access.offset ?? NaN);
      this.#put(access.size ?? NaN);
    }
  }

  levels(device: number, time: Time, levels: Readonly<Levels>): void {
    this.#begin(TAG.levels);
    this.#put(device);
    this.#put(time);
    this.#put(levels.requested);
    this.#put(levels.allocated);
    this.#put(levels.pendingFree);
    this.#put(levels.reserved);
    this.#put(levels.outOfPool);
  }

  /** Sends what it holds. The next batch has room for at least `needed` numbers. */
  flush(needed = 0): void {
    this.#send({ numbers: this.#numbers.subarray(0, this.#length), objects: this.#objects });
    this.#numbers = new Float64Array(Math.max(NUMBERS_PER_BATCH, needed));
    this.#addresses = new BigUint64Array(this.#numbers.buffer);
    this.#length = 0;
    this.#objects = [null];
    this.#texts.clear();
  }

  #begin(tag: number, furtherFields = 0): void {
    const needed = MOST_FIELDS + furtherFields;
    if (this.#length + needed > this.#numbers.length) this.flush(needed);
    this.#put(tag);
  }

  #put(value: number): void {
    this.#numbers[this.#length++] = value;
  }

  #putText(text: string | null): void {
    if (text === null) return this.#put(NO_TEXT);
    let index = this.#texts.get(text);
    if (index === undefined) this.#texts.set(text, (index = this.#objects.push(text) - 1));
    this.#put(index);
  }

  #putWhole(tag: number, record: object): void {
    this.#begin(tag);
    this.#put(this.#objects.push(record) - 1);
  }
}

/** Reads the fields in the order in which `BatchWriter` puts them. */
class BatchReader {
  readonly #numbers: Float64Array;
  readonly #addresses: BigUint64Array;
  readonly #objects: unknown[];
  #at = 0;

  constructor({ numbers, objects }: Batch) {
    this.#numbers = numbers;
    this.#addresses = new BigUint64Array(numbers.buffer);
    this.#objects = objects;
  }

  get atEnd(): boolean {
    return this.#at === this.#numbers.length;
  }

  /** A whole number that is read as a double would be boxed, in each object that it is put in. */
  number(): number {
    const value = this.#numbers[this.#at++]!;
    return (value | 0) === value ? value | 0 : value;
  }

  optional(): number | null {
    const value = this.number();
    return Number.isNaN(value) ? null : value;
  }

  object<T>(): T {
    return this.#objects[this.number()] as T;
  }

  block(): Block {
    return {
      id: this.number(),
      device: this.number(),
      address: this.number() ? this.#addresses[this.#at++]! : null,
      requestedSize: this.optional(),
      size: this.number(),
      pool: this.optional(),
      stream: this.optional(),
      registration: this.object(),
      label: this.object(),
      preexisting: this.number() === 1,
      allocTime: this.number(),
      allocStack: this.number(),
      freeTime: this.optional(),
      freeStack: this.number(),
      reusableTime: this.optional(),
      deferred: this.number() === 1,
      heldFor: this.#hold(),
    };
  }

  operation(): Operation {
    return {
      id: this.number(),
      time: this.number(),
      kind: this.object(),
      stream: this.optional(),
      name: this.object(),
      operator: this.object(),
      stack: this.number(),
      forwardStack: this.number(),
      waitsFor: this.#wait(),
      accesses: this.#accesses(),
    };
  }

  levels(): Levels {
    return {
      requested: this.number(),
      allocated: this.number(),
      pendingFree: this.number(),
      reserved: this.number(),
      outOfPool: this.number(),
    };
  }

  #hold(): Block['heldFor'] {
    const stream = this.optional();
    return stream === null ? null : { stream, stack: this.number() };
  }

  #wait(): Operation['waitsFor'] {
    const stream = this.optional();
    return stream === null ? null : { stream, time: this.number() };
  }

  #accesses(): BlockAccess[] {
    const accesses = [];
    for (let left = this.number(); left > 0; left--) {
      accesses.push(accessOf(this.number(), this.optional(), this.optional()));
    }
    return accesses;
  }
}

/** Tells `sink` what the writer of a batch was told. */
export function replayBatch(batch: Batch, sink: Sink): void {
  for (const reader = new BatchReader(batch); !reader.atEnd;) {
    const tag = reader.number();
    if (tag === TAG.levels) sink.levels(reader.number(), reader.number(), reader.levels());
    else if (tag === TAG.block) sink.block(reader.block());
    else if (tag === TAG.operation) sink.operation(reader.operation());
    else if (tag === TAG.declaration) sink.declare(reader.object());
    else if (tag === TAG.segment) sink.segment(reader.object());
    else sink.journal(reader.object());
  }
}
