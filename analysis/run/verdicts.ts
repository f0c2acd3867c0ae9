// What two unordered accesses of different processes prove, by the standards that hold within one.
import { Catalog } from '../catalog.ts';
import { Ledger } from '../evidence/ledger.ts';
import { leaveOpen, SharedBytes } from '../evidence/shared-bytes.ts';
import { UNSEEN_WORDS } from '../evidence/unseen-words.ts';
import { type Address, NO_STACK, type StackId } from '../events.ts';
import { lineOf } from '../findings/source-names.ts';
import { type Call, type PlacedAccess, type Span, verb } from '../hazards/placed-access.ts';
import type { Block, EvidenceTally, Finding, FindingSide, Unseen } from '../records.ts';
import type { JournalAccess, JournalCall } from './journal.ts';
import type { RunStep } from './run-order.ts';

export interface RunWork extends RunStep {
  call: JournalCall;
  time: number;
  mayPoll: boolean;
  /** How many collectives its process had queued. */
  collectives: number;
}

export interface RunAccess extends JournalAccess {
  work: RunWork;
  mapped: { isExported: boolean; origin: Address; device: number };
}

/** Each side's ids and times are those of its process. The bytes are at the later one's addresses. */
export interface RunFinding extends Finding {
  earlier: FindingSide & { process: number };
  later: FindingSide & { process: number };
}

export interface RunUnseen extends Omit<Unseen, 'sites'> {
  sites: { process: number; stack: StackId }[];
}

export interface RunVerdict {
  findings: RunFinding[];
  unseen: RunUnseen[];
  setAside: EvidenceTally['setAside'];
}

const QUESTION = {
  message:
    'Two processes use the same shared memory, and the recording cannot tell whether one writes bytes that the other uses, or whether something orders them.',
  remedy: UNSEEN_WORDS['shared-with-process'].remedy,
};

function sideOf({ work, mode, known, block }: RunAccess, object: string): RunFinding['earlier'] {
  const { operator, name, stream, stack, forwardStack } = work.call;
  return {
    process: work.process,
    operation: operator ?? name,
    kernel: operator === null ? null : name,
    role: `${verb({ mode })} ${object}`,
    ...{ stream, time: work.time, stack, forwardStack, block: block.id, known },
  };
}

function race(earlier: RunAccess, later: RunAccess, bytes: Span): RunFinding {
  const { sync, site, name } = earlier.work.call;
  const after = lineOf(site && sync.edit ? { ...site, ...sync.edit } : site, name);
  const before = lineOf(later.work.call.site, later.work.call.name);
  return {
    kind: 'stream-race',
    severity: 'error',
    count: 0,
    message: 'Two processes access the same shared bytes in no fixed order, and at least one of them writes.',
    fix: `Add \`${sync.code}\` after ${after}, before that process tells the other to go on. Or record an interprocess event there, and make the other's stream wait for it before ${before}.`,
    edit: sync.edit,
    device: later.mapped.device,
    address: later.mapped.origin + BigInt(bytes.from),
    size: bytes.to - bytes.from,
    earlier: sideOf(earlier, 'the shared memory'),
    later: sideOf(later, 'the same bytes'),
  };
}

export class Verdicts {
  readonly #evidence = new SharedBytes();
  /** It holds one frame and stack for each call, under the call's index in `#sites`. */
  readonly #catalog = new Catalog();
  readonly #ledger = new Ledger(this.#catalog, false);
  readonly #sites: RunUnseen['sites'] = [];
  readonly #stacks = new Map<JournalCall, StackId>();
  readonly #calls = new WeakMap<RunWork, Call>();
  readonly #causes = new Map<string, { finding: RunFinding; lastCounted: RunWork | null }>();

  /** The bytes on which they certainly conflict, or whether they may. */
  conflictOf(earlier: RunAccess, later: RunAccess): Span | 'none' | 'unknown' {
    const pair = this.#placed(earlier, later);
    const shared = pair ? this.#evidence.raceOf(pair.earlier, pair.later) : 'none';
    return typeof shared === 'string' ? shared : { from: shared.from + pair!.start, to: shared.to + pair!.start };
  }

  /** A cause lies where its fix goes, since any line may be next to use the bytes. */
  race(earlier: RunAccess, later: RunAccess, bytes: Span): void {
    const line = this.#catalog.lineKey(this.#callOf(earlier.work).stack) || earlier.work.call.name;
    const key = `${earlier.work.process} ${later.work.process} ${line}`;
    if (!this.#causes.has(key)) this.#causes.set(key, { finding: race(earlier, later, bytes), lastCounted: null });
    const cause = this.#causes.get(key)!;
    if (cause.lastCounted !== later.work) cause.finding.count++;
    cause.lastCounted = later.work;
  }

  leaveOpen(earlier: RunAccess, later: RunAccess): void {
    const pair = this.#placed(earlier, later);
    if (pair) leaveOpen(this.#ledger, pair.earlier, pair.later);
  }

  result(): RunVerdict {
    return {
      findings: [...this.#causes.values()].map(({ finding }) => finding),
      unseen: this.#ledger.entries().map((entry) => ({
        ...entry,
        ...(entry.kind === 'unknown-extents' && QUESTION),
        sites: entry.sites.map((stack) => this.#sites[stack - 1]!),
      })),
      setAside: this.#ledger.tally().setAside,
    };
  }

  /** Both as accesses to one block: the exporter's, which bounds an importer's pointer as it bounds its own. */
  #placed(earlier: RunAccess, later: RunAccess) {
    const { from: start, to: end } = (later.mapped.isExported ? later : earlier).block;
    if ([earlier, later].some(({ pointer }) => pointer !== undefined && (pointer < start || pointer >= end)))
      return null;
    const block = { requestedSize: end - start, size: end - start } as Block;
    const place = ({ work, from, to, rows, pointer, mode, weight, known, watch, proven }: RunAccess): PlacedAccess => ({
      from: (pointer === undefined ? from : Math.max(from, start)) - start,
      to: (pointer === undefined ? to : Math.min(to, end)) - start,
      rows: rows && { ...rows, origin: rows.origin - start },
      ...{ timeline: work.timeline, tick: work.tick, call: this.#callOf(work), block },
      ...{ mode, weight, known, watch, proven },
    });
    return { earlier: place(earlier), later: place(later), start };
  }

  #callOf(work: RunWork): Call {
    const { call, process, time } = work;
    if (!this.#stacks.has(call)) {
      const id = this.#sites.push({ process, stack: call.workStack });
      this.#stacks.set(call, call.site ? id : NO_STACK);
      if (call.site) this.#catalog.declare({ ...call.site, type: 'frame', id });
      this.#catalog.declare({ type: 'stack', id, frame: id, parent: NO_STACK });
    }
    if (!this.#calls.has(work)) {
      this.#calls.set(work, { ...call, time, stack: this.#stacks.get(call)!, forwardStack: NO_STACK });
    }
    return this.#calls.get(work)!;
  }
}
