// What two unordered accesses to one live block prove.
import {
  type Call,
  covers,
  intersection,
  overlaps,
  type PlacedAccess,
  reads,
  rowAfter,
  type Span,
  mayConflict,
  writes,
} from '../hazards/placed-access.ts';
import { isHostAccessible } from '../memory/host-accessible.ts';
import { requestedBytes } from '../memory/padding.ts';
import { isBuiltInOperator, isGenerated, isHandWritten, isTorchKernel, isWatchable } from './kernel-origin.ts';
import type { Ledger } from './ledger.ts';
import { DOUBTFUL, FIRM, MAYBE_AN_END } from './weight.ts';

/** A block of one word may be a flag, which a kernel polls while a copy sets it. */
const WORD_BYTES = 8;
/** Bounds the search between two pitches that never meet. */
const MOST_ROWS_COMPARED = 1 << 16;

/** Bytes that both certainly access, or at least one of which both do. */
type Shared = Span | 'none' | 'unknown';

export function firstCommonBytes(a: PlacedAccess, b: PlacedAccess): Shared {
  const both = intersection(a, b);
  for (let offset = both.from, tries = 0; offset < both.to; tries++) {
    if (tries === MOST_ROWS_COMPARED) return 'unknown';
    const common = intersection(rowAfter(a, offset), rowAfter(b, offset));
    if (overlaps(common, both) && common.from < common.to) return intersection(common, both);
    offset = common.from;
  }
  return 'none';
}

/** A kernel may ignore a pointer, unless its signature or operator gives that a role, or a compiler wrote the kernel. */
const isSurelyUsed = ({ mode, call }: PlacedAccess): boolean => mode !== 'unknown' || isGenerated(call);

function sharedBytes(a: PlacedAccess, b: PlacedAccess): Shared {
  const common = firstCommonBytes(a, b);
  if (typeof common === 'string' || (a.proven && b.proven)) return common;
  // Whichever bytes a vague access means, they lie within an exact one that covers them all.
  const [exact, vague] = a.proven ? [a, b] : [b, a];
  const used = requestedBytes(a.block);
  const bounds = intersection(vague, { from: 0, to: used });
  const enclosed = exact.proven && exact.rows === undefined && bounds.from < bounds.to && covers(exact, bounds);
  return enclosed && used > WORD_BYTES && isSurelyUsed(vague) ? bounds : 'unknown';
}

const isLibraryWord = ({ weight, call }: PlacedAccess): boolean => weight === DOUBTFUL && !isHandWritten(call);

/** PyTorch's own kernels stay on the caller's stream, so two of those from one line are the user's doing. */
const isInsideOneOperator = (a: Call, b: Call): boolean =>
  isBuiltInOperator(a) && a.operator === b.operator && a.stack === b.stack && ![a, b].some(isTorchKernel);

const mayBeXlas = (call: Call): boolean =>
  !isBuiltInOperator(call) && !call.name.startsWith('cupy') && (call.kind !== 'kernel' || !isHandWritten(call));

/** XLA lays all of a computation's temporaries out in one block, and overlaps work on different parts of it. */
const isInsideOneComputation = ({ catalog }: Ledger, { block, call: a }: PlacedAccess, { call: b }: PlacedAccess) =>
  catalog.pool(block.pool)?.allocator === 'bfc' && a.stack === b.stack && [a, b].every(mayBeXlas);

/** Enters a race that may be. */
export function leaveOpen(ledger: Ledger, earlier: PlacedAccess, later: PlacedAccess): void {
  const mayBeEnd = earlier.weight === MAYBE_AN_END || later.weight === MAYBE_AN_END;
  const word = [later, earlier].find(isLibraryWord);
  const unfollowed = [later, earlier].find(({ watch }) => watch === 'unfollowed');
  if (unfollowed) ledger.setAside('not-followed', unfollowed.call);
  else if (word) ledger.setAside('library-word', word.call);
  else if (isInsideOneOperator(earlier.call, later.call)) ledger.setAside('operator-streams', later.call);
  else if (isInsideOneComputation(ledger, earlier, later)) ledger.setAside('computation-streams', later.call);
  else {
    const question = ledger.ask(mayBeEnd ? 'end-pointer' : 'unknown-extents', earlier.call, later.call);
    question.deepSettles ||= [earlier, later].every(({ proven, call }) => proven || isWatchable(call));
  }
}

export class SharedBytes {
  /** By timeline, the last kernel that could write memory which the host polls, and so tell it how far the stream is. */
  readonly #lastSignal = new Map<number, number>();

  #lastPoller: Call | undefined;

  /** Told of every access, before it is compared. */
  notice({ block, call, proven, mode, timeline, tick }: PlacedAccess): void {
    if (isHostAccessible(block) && (!proven || call.watched) && mode !== 'read') this.#lastSignal.set(timeline, tick);
  }

  /** A kernel that reads a word which unordered work writes may be waiting for it, and so for that work's data. */
  #mayPoll(earlier: PlacedAccess, later: PlacedAccess, { from, to }: Span): boolean {
    const polls = (access: PlacedAccess) => access.watch !== undefined && access.proven && reads(access);
    const isFlag = (access: PlacedAccess) => access.to - access.from <= WORD_BYTES;
    if (to - from <= WORD_BYTES && isFlag(earlier) && isFlag(later) && (polls(earlier) || polls(later))) {
      this.#lastPoller = later.call;
    }
    return this.#lastPoller === later.call;
  }

  /** The bytes on which they certainly race, or whether they may. */
  raceOf(earlier: PlacedAccess, later: PlacedAccess): Shared {
    const shared = mayConflict(earlier, later) ? sharedBytes(earlier, later) : 'none';
    if (typeof shared === 'string') return shared;
    const mayHaveSignalled = (this.#lastSignal.get(earlier.timeline) ?? -1) >= earlier.tick;
    const isDeclared = earlier.proven && later.proven && !earlier.watch && !later.watch;
    const unordered = isDeclared || !(mayHaveSignalled || this.#mayPoll(earlier, later, shared));
    const firm = earlier.weight === FIRM && later.weight === FIRM;
    return firm && unordered && (writes(earlier) || writes(later)) ? shared : 'unknown';
  }
}
