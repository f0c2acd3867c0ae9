import { outcomeOf } from '../../evidence/weight.ts';
import { accessSide, bytesOf, callSide } from '../../findings/report.ts';
import { type Range, RangeMap } from '../../memory/range-map.ts';
import type { Call } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

interface Unmapped extends Range {
  call: Call;
}

/** A pool's block outlived its pages, as in a server's sleep mode, and was used before they came back. */
export function unmappedAccess({ lifetimes, report }: RuleContext): Rule {
  const unmapped = new RangeMap<Unmapped>();
  let anyUnmapped = false;

  return {
    acquired({ start, end }) {
      if (anyUnmapped) unmapped.carve(start, end);
    },

    releasing({ event, call, acquisition }) {
      if (event.method !== 'unmap' || event.error !== null || acquisition === undefined) return;
      const { start, end } = acquisition;
      if (lifetimes.space().reservations.overlapping(start, end).length === 0) return;
      unmapped.overwrite({ start, end, call });
      anyUnmapped = true;
    },

    concerns: ({ isPooled }) => isPooled,

    accessed({ tenant: { start, block }, access, pointer }) {
      if (!anyUnmapped) return;
      // A block may be mapped in part, so an unknown extent proves only its own address.
      const gone = access.proven
        ? unmapped.overlapping(start + BigInt(access.from), start + BigInt(access.to))[0]
        : unmapped.containing(pointer.address);
      if (gone === undefined) return;
      report({
        kind: 'use-after-free',
        severity: outcomeOf(access.weight),
        message: 'Work was queued on a block whose memory had been unmapped.',
        ...bytesOf(block, access.from, access.to),
        earlier: callSide(gone.call, 'unmaps the block', block),
        later: accessSide(access, 'it'),
        remedy: { type: 'words', fix: 'Map the memory again (wake the pool) before this call, or skip the call.' },
      });
    },
  };
}
