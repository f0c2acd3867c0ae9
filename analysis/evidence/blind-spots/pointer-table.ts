import { HOST } from '../../events.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import type { Block } from '../../records.ts';
import { isHandWritten } from '../kernel-origin.ts';

const WORD_BYTES = 4;
/** Anything larger is more likely data. */
const LARGEST_TABLE = 64 << 10;

/** A hand-written kernel gets a small upload, or a pointer to pointers: what it finds there may lead anywhere. */
export function pointerTable({ lifetimes, ledger }: RuleContext): Rule {
  const uploaded = new WeakSet<Block>();
  const blockAt = (address: bigint): Block | undefined => lifetimes.tenantAt(address)?.block;

  return {
    queued(work, { call }) {
      const { kind, name, accesses } = work;
      if (kind === 'copy') {
        const target = accesses.find(({ mode }) => mode === 'write');
        if (!target?.size || target.size > LARGEST_TABLE || target.size % WORD_BYTES !== 0) return;
        const fromHost = accesses.every(({ mode, address }) => mode !== 'read' || blockAt(address)?.device === HOST);
        const block = blockAt(target.address);
        if (fromHost && block && block.size <= LARGEST_TABLE) uploaded.add(block);
      } else if (kind === 'kernel' && !call.watched && isHandWritten(work)) {
        const takesPointers = /\*(?: const)?\*/.test(name);
        const hasUpload = accesses.some(({ address }) => uploaded.has(blockAt(address)!));
        if (takesPointers || hasUpload) ledger.limit('pointer-table', call, Number(takesPointers)).deepSettles = true;
      }
    },
  };
}
