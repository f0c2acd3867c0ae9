import { bytesOf, callSide, lifetimeSide, MESSAGES } from '../../findings/report.ts';
import { mayBeAnEnd } from '../end-pointers.ts';
import type { Rule, RuleContext, StrayAccess } from '../rule.ts';
import { verb } from '../touch.ts';

const CUDA_LIBRARY = /(?:^|\/)lib(?:cu(?!da|pti)|nv|npp)\w*\.so|^cu(?:blas|solver|sparse|fft|dnn|rand|tensor)/i;

/** Work was queued on a block that had no owner. */
export function useAfterFree({ catalog, lifetimes, report }: RuleContext): Rule {
  /** Libraries pass pointers beyond their workspace, which their kernels never follow. */
  function mayBeALibrarysSpare({ former, access, call, siblings }: StrayAccess): boolean {
    if (call.operator?.startsWith('aten::')) return true;
    if (access.address === former.start && !mayBeAnEnd(lifetimes, access, siblings)) return false;
    return catalog
      .frames(call.stack)
      .some(
        (frame) => frame.language === 'python' || CUDA_LIBRARY.test(frame.file) || CUDA_LIBRARY.test(frame.function),
      );
  }

  return {
    accessedFreed(stray) {
      const { former, access, call } = stray;
      const { block } = former;
      if (access.evidence === 'parameter' && mayBeALibrarysSpare(stray)) return;
      report({
        kind: 'use-after-free',
        severity: 'error',
        message: MESSAGES['use-after-free'],
        ...bytesOf(block),
        earlier: lifetimeSide(block, 'free', { operation: 'its owner', role: 'frees the block' }),
        later: callSide(call, `${verb(access)} it`, block),
        remedy: {
          type: 'words',
          fix: 'Keep the block alive until this call has been queued, or take the pointer again from the block that replaced it.',
        },
      });
    },
  };
}
