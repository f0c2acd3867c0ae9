// The host and the GPU can order each other through memory and host functions, with no call that a recording shows.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import { HOST, type StreamId } from '../events.ts';
import { type Call, type PlacedAccess, writes } from '../hazards/placed-access.ts';
import { Clock, join, precedes, type Stamp } from '../ordering/clock.ts';
import { isHandWritten } from './kernel-origin.ts';

const WORD_BYTES = 8;
/** A kernel that accesses no more than this of the host's memory in one piece may mean a flag, or a mailbox with one. */
const MAILBOX_BYTES = 256;
const ENDLESS_LOOP = /\bwhile\s*\(?\s*(?:true|1)\b|\bfor\s*\(\s*;\s*;|\bdo\s*\{/i;

const sizeOf = ({ from, to }: PlacedAccess): number => to - from;

const isFromHandWritten = ({ call }: PlacedAccess): boolean => call.kind === 'kernel' && isHandWritten(call);

export class HostSignals {
  readonly #catalog: Catalog;
  readonly #host: Readonly<Clock>;
  /** The work of whose end the host may have learnt by polling. */
  readonly #announced = new Clock();
  /** By timeline, the first and last tick that may wait for the host. */
  readonly #gates = new Map<number, { first: number; last: number }>();
  /** The streams whose next work waits for something unseen. Null stands for any. */
  readonly #waiting = new Set<StreamId | null>();
  readonly #clocks = new WeakMap<PlacedAccess, Clock>();

  constructor(catalog: Catalog, host: Readonly<Clock>) {
    this.#catalog = catalog;
    this.#host = host;
  }

  /** To pinned or managed memory. */
  accessed(access: PlacedAccess, clock: Readonly<Clock>): void {
    const { block, proven, mode, watch } = access;
    if (block.device === HOST) this.#clocks.set(access, clock.copy());
    const mayBeFlag = watch === 'atomic' || (watch !== 'unfollowed' && (!proven || sizeOf(access) <= MAILBOX_BYTES));
    if (!mayBeFlag || !isFromHandWritten(access)) return;
    if (mode !== 'read') join(this.#announced, clock);
    if (mode !== 'write') this.#addGate(access);
  }

  waitsUnseen(stream: StreamId | null): void {
    this.#waiting.add(stream);
  }

  queued({ kind, stream }: Call, stamp: Stamp): void {
    const waits = this.#waiting.size > 0 && (this.#waiting.delete(stream) || this.#waiting.delete(null));
    if (waits || kind === 'host-function') this.#addGate(stamp);
  }

  /** Told of each pair that would otherwise race. True if the host's access may be ordered, or be the signal itself. */
  mayOrder(work: PlacedAccess, byHost: PlacedAccess): boolean {
    const clock = this.#clocks.get(work);
    const canBePolled = writes(work) && (sizeOf(work) <= WORD_BYTES || isFromHandWritten(work));
    if (canBePolled && this.#mayBePolling(byHost)) join(this.#announced, clock);
    return precedes(work, this.#announced) || (clock !== undefined && this.#followsGate(clock));
  }

  /** A word is read in a loop's condition, at the top of an endless loop, or on a line whose text is unknown. */
  #mayBePolling(access: PlacedAccess): boolean {
    if (access.mode !== 'read' || sizeOf(access) > WORD_BYTES) return false;
    const catalog = this.#catalog;
    const frames = catalog.frames(access.call.stack).filter((frame) => !isLibraryFrame(frame));
    const lines = frames.map(({ file, line }) => [0, 1].map((up) => catalog.sourceLine(file, (line ?? 0) - up)));
    return (
      lines[0]?.[0] === undefined ||
      lines.some(([own = '']) => /\bwhile\b/.test(own) || ENDLESS_LOOP.test(own)) ||
      ENDLESS_LOOP.test(lines[0][1] ?? '')
    );
  }

  #addGate({ timeline, tick }: Stamp): void {
    const gates = this.#gates.get(timeline);
    const first = gates && gates.last > this.#host.at(timeline) ? gates.first : tick;
    this.#gates.set(timeline, { first, last: tick });
  }

  #followsGate(clock: Clock): boolean {
    for (const [timeline, { first, last }] of this.#gates) {
      const done = this.#host.at(timeline);
      if (last <= done) this.#gates.delete(timeline);
      else if (clock.at(timeline) >= Math.max(first, done + 1)) return true;
    }
    return false;
  }
}
