import { isNvidias } from '../../evidence/kernel-origin.ts';
import { accessSide, bytesOf, lifetimeSide, MESSAGES, strayingSide } from '../../findings/report.ts';
import { requestedBytes } from '../../memory/padding.ts';
import { formatBytes } from '../../units.ts';
import { type Call, type PlacedAccess, verb, writes } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** A vector store may round an array's end up to this. */
const VECTOR_BYTES = 16;
/** CUDA aligns every allocation to this, and NVIDIA's libraries count on that for their workspaces. */
const ALIGNMENT_BYTES = 256;

const FIX = "Size the block for the launch's grid, or mask the accesses past its end.";

/** A watched kernel ran past a block that it was given. Inside a pool that crashes nothing. */
export function outOfBounds({ report }: RuleContext): Rule {
  let lastOverrun: Call | undefined;

  // Reading a block's rounding is common and harmless. Writing it is luck.
  function checkRounding(access: PlacedAccess): void {
    const { block, watch, to } = access;
    if (watch === undefined || watch === 'unfollowed' || !writes(access)) return;
    const unit = isNvidias(access.call) ? ALIGNMENT_BYTES : VECTOR_BYTES;
    const end = Math.ceil(requestedBytes(block) / unit) * unit;
    if (to <= end) return;
    report({
      kind: 'out-of-bounds',
      severity: 'warning',
      message: `${MESSAGES['out-of-bounds'].slice(0, -1)}, into the bytes by which its pool rounded it up.`,
      ...bytesOf(block, Math.max(end, access.from), to),
      earlier: lifetimeSide(block, 'alloc', { operation: 'allocation', role: 'allocates the block' }),
      later: accessSide(access, 'past its end'),
      remedy: { type: 'words', fix: FIX },
    });
  }

  return {
    overran({ from: { block }, into, pointer }, call) {
      lastOverrun = call;
      const size = formatBytes(requestedBytes(block));
      const role = into ? 'allocates the neighbour' : 'allocates the block';
      const where = pointer.address < block.address! ? 'before the start' : 'past the end';
      report({
        kind: 'out-of-bounds',
        severity: 'error',
        message: `${MESSAGES['out-of-bounds'].slice(0, -1)}, into ${into ? 'another' : 'memory that no block holds'}.`,
        device: block.device,
        address: pointer.address,
        size: pointer.size,
        earlier: lifetimeSide((into ?? { block }).block, 'alloc', { operation: 'allocation', role }),
        later: strayingSide(call, pointer, `${verb(pointer)} ${where} of its block of ${size}`, block),
        remedy: { type: 'words', fix: FIX },
      });
    },

    queued(_, { call, accesses }) {
      if (call.watched !== undefined && call !== lastOverrun) for (const { access } of accesses) checkRounding(access);
    },
  };
}
