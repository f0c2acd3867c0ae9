import { bytesOf, lifetimeSide, MESSAGES, strayingSide } from '../../findings/report.ts';
import { lineOf } from '../../findings/source-names.ts';
import { verb } from '../placed-access.ts';
import type { Rule, RuleContext, StrayAccess } from '../rule.ts';

/** Work was queued on a block that had no owner. */
export function useAfterFree({ catalog, shadow, report }: RuleContext): Rule {
  /** An address that was kept in a table or a descriptor is best known by the line that made its block. */
  function ofKeptAddress({ former, pointer }: StrayAccess) {
    const block = shadow.freedAt(pointer.address)?.likelyMeant ?? former.block;
    const freed = lineOf(catalog.site(block.freeStack), 'an unknown line');
    return {
      block,
      earlier: lifetimeSide(block, 'alloc', { operation: 'allocation', role: `makes the block, which ${freed} frees` }),
      fix: 'A table or a descriptor holds only the address. Keep a reference to the block until this call has been queued.',
    };
  }

  const ofArgument = ({ former: { block } }: StrayAccess) => ({
    block,
    earlier: lifetimeSide(block, 'free', { operation: 'its owner', role: 'frees the block' }),
    fix: 'Keep the block alive until this call has been queued, or take the pointer again from the block that replaced it.',
  });

  return {
    accessedFreed(stray) {
      const { pointer, call } = stray;
      const isKept = pointer.indirect || pointer.remark === 'descriptor' || pointer.remark === 'table';
      const { block, earlier, fix } = isKept ? ofKeptAddress(stray) : ofArgument(stray);
      report({
        kind: 'use-after-free',
        severity: 'error',
        message: MESSAGES['use-after-free'],
        ...(pointer.watch ? { device: block.device, address: pointer.address, size: pointer.size } : bytesOf(block)),
        earlier,
        later: strayingSide(call, pointer, `${verb(pointer)} it`, block),
        remedy: { type: 'words', fix },
      });
    },
  };
}
