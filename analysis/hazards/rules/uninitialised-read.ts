import { AUTOTUNING, isLibraryFrame } from '../../blame.ts';
import { HOST, type Work } from '../../events.ts';
import { isBuiltInOperator, isHandWritten } from '../../evidence/kernel-origin.ts';
import { accessSide, bytesOf, lifetimeSide, MESSAGES } from '../../findings/report.ts';
import { requestedBytes } from '../../memory/padding.ts';
import type { Block } from '../../records.ts';
import { type Call, covers, intersection, overlaps, type PlacedAccess, reads, type Span } from '../placed-access.ts';
import type { LiveAccess, Rule, RuleContext } from '../rule.ts';

/** A block that is written in more scattered pieces than this is taken as written. */
const MOST_GAPS = 64;
/** The host or another process can write the other kinds unseen, and a graph's blocks are written in its replays. */
const PRIVATE_KINDS = ['device', 'stream-ordered', 'virtual'];
/** A value this small is a result, not a padded batch that the host will trim. */
const SCALAR_BYTES = 8;
/** With `beta=0` these ignore what their output held, though their schemas say that they update it. */
const MAY_IGNORE_OUTPUT = /^aten::_?(?:add|badd)\w*m[mv]/;

/** The first read of bytes that nothing wrote. */
interface Origin extends Span {
  access: PlacedAccess;
}

const requested = (block: Block): Span => ({ from: 0, to: requestedBytes(block) });

const NO_GAPS: readonly Span[] = [];

const firstOverlap = (gaps: readonly Span[], span: Span): Span | undefined => gaps.find((gap) => overlaps(gap, span));

function without(gaps: readonly Span[], { from, to }: Span): readonly Span[] {
  if (from <= gaps[0]!.from && gaps.at(-1)!.to <= to) return NO_GAPS;
  const rest: Span[] = [];
  for (const gap of gaps) {
    if (gap.from < from) rest.push({ from: gap.from, to: Math.min(gap.to, from) });
    if (gap.to > to) rest.push({ from: Math.max(gap.from, to), to: gap.to });
  }
  return rest.length > MOST_GAPS ? NO_GAPS : rest;
}

/**
 * A kernel read bytes that nothing had written. Programs do that harmlessly, and mask the values, so it is an error
 * only where the values are seen to matter. Otherwise it is an open question.
 */
export function uninitialisedRead(context: RuleContext): Rule {
  const { catalog, shadow, lifetimes, ledger, gates, seesAccesses, report } = context;
  /** Blocks that were computed from such bytes, by operators that use every element. */
  const tainted = new Map<Block, Origin>();
  let carried: Origin | undefined;
  /** The last kernel that could have written anywhere, through a table in device memory. */
  let lastUnboundedLaunch = 0;

  function flag({ access, from, to }: Origin, consequence: string): void {
    const { block, call } = access;
    if (block.allocTime < lastUnboundedLaunch) return;
    ledger.withdraw('unwritten-bytes', block.allocStack, call);
    report({
      kind: 'uninitialised-read',
      severity: 'error',
      message: `${MESSAGES['uninitialised-read'].slice(0, -1)}${consequence}.`,
      ...bytesOf(block, from, to),
      earlier: lifetimeSide(block, 'alloc', { operation: 'allocation', role: 'receives recycled bytes' }),
      later: accessSide(access, 'bytes that nothing wrote'),
      remedy: {
        type: 'words',
        fix: 'Fill the block first, as `torch.zeros` does, or read only the part that is written.',
      },
    });
  }

  function judge(access: PlacedAccess, gap: Span): void {
    const { block, call } = access;
    if (ledger.missedWork || (access.mode === 'read-write' && MAY_IGNORE_OUTPUT.test(call.operator ?? ''))) return;
    // What fills the block may yet be queued.
    if (gates.holdsBack(access)) return;
    // A framework reads its own empty buffers on purpose, as when it warms a graph up.
    const [allocator] = catalog.frames(block.allocStack);
    if (allocator?.language === 'python' && isLibraryFrame(allocator)) return;
    if (call.operator === AUTOTUNING) return;
    const origin = { ...intersection(gap, access), access };
    ledger.ask('unwritten-bytes', block.allocStack, call);
    if (isBuiltInOperator(call)) carried = origin;
    else if (access.watch === 'atomic') flag(origin, ', and accumulated into them');
    else if (access.watch && isHandWritten(call) && covers(gap, requested(block)))
      flag(origin, ': the whole block was unwritten');
  }

  function follow({ occupancy, access }: LiveAccess): void {
    const { block, call, proven, mode } = access;
    const isRead = proven && reads(access);
    if (tainted.size > 0 && isRead && covers(access, requested(block))) carried ??= tainted.get(block);
    if (occupancy.unwritten.length === 0) return;
    // A copy only moves the bytes along, as it does a struct's padding.
    const gap = isRead && call.kind === 'kernel' && firstOverlap(occupancy.unwritten, access);
    if (gap) judge(access, gap);
    if (gap || mode !== 'read') occupancy.unwritten = gap ? NO_GAPS : without(occupancy.unwritten, access);
  }

  /** What a call writes is as tainted as what it read. */
  function carry({ kind, accesses: given }: Work, call: Call, accesses: readonly LiveAccess[]): void {
    const written = accesses.map(({ access }) => access).filter(({ mode }) => mode !== 'read');
    for (const { block } of written) tainted.delete(block);
    if (carried && kind === 'copy' && written.every(({ block }) => block.device === HOST)) {
      if (given.every(({ size }) => size! <= SCALAR_BYTES)) flag(carried, ', and a result of them reached the host');
    } else if (carried && (kind === 'copy' || isBuiltInOperator(call))) {
      for (const { block, proven } of written) if (proven) tainted.set(block, carried);
    }
    carried = undefined;
  }

  return {
    allocated(tenant) {
      const { block } = tenant;
      if (!seesAccesses || block.device === HOST || block.preexisting || !PRIVATE_KINDS.includes(block.registration))
        return;
      shadow.occupancy(tenant).unwritten = [requested(block)];
    },

    shared({ address, size }) {
      for (const tenant of lifetimes.tenantsIn(address, address + BigInt(size)))
        shadow.occupancy(tenant).unwritten = NO_GAPS;
    },

    queued(work, { call, accesses }) {
      for (const live of accesses) follow(live);
      if (carried || tainted.size > 0) carry(work, call, accesses);
      if (work.kind === 'kernel' && !call.watched && !isBuiltInOperator(call)) {
        if (work.accesses.some(({ size, remark }) => size === null && !remark)) lastUnboundedLaunch = call.time;
      }
    },

    retired({ block }) {
      if (tainted.size > 0) tainted.delete(block);
    },
  };
}
