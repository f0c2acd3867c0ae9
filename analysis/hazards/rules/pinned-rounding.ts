import { HOST } from '../../events.ts';
import { bytesOf, lifetimeSide } from '../../findings/report.ts';
import type { Block } from '../../records.ts';
import { formatBytes } from '../../units.ts';
import type { Rule, RuleContext } from '../rule.ts';
import { runPeak } from './run-peak.ts';

const LEAST_WASTE = 16 << 20;
const LEAST_SHARE_OF_PEAK = 0.05;

function waste({ device, pool, size, requestedSize }: Block): number {
  return device === HOST && pool !== null ? size - (requestedSize ?? size) : 0;
}

/** A pinned pool locks much more host memory than was asked for. */
export function pinnedRounding({ lifetimes }: RuleContext): Rule {
  let wasted = 0;
  let peak = 0;
  let worst: Block | undefined;

  return {
    allocated({ block }) {
      const bytes = waste(block);
      if (bytes <= 0) return;
      wasted += bytes;
      peak = Math.max(peak, wasted);
      if (worst === undefined || bytes > waste(worst)) worst = block;
    },

    retired({ block }) {
      wasted -= Math.max(0, waste(block));
    },

    conclude() {
      if (worst === undefined || peak < Math.max(LEAST_WASTE, LEAST_SHARE_OF_PEAK * runPeak(lifetimes))) return [];
      const side = (operation: string, role: string, block: Block) => lifetimeSide(block, 'alloc', { operation, role });
      return [
        {
          kind: 'pinned-rounding',
          severity: 'advice',
          message: `Up to ${formatBytes(peak)} of pinned memory was locked only because sizes are rounded up.`,
          ...bytesOf(worst),
          earlier: side('pinned allocation', `asks for ${formatBytes(worst.size - waste(worst))}`, worst),
          later: side('pinned pool', `locks ${formatBytes(worst.size)}`, worst),
          remedy: {
            type: 'words',
            fix: 'Keep pinned buffers at or just under a power of two, carve them from one such buffer, or pin an ordinary buffer of the exact size with `cudaHostRegister`.',
          },
        },
      ];
    },
  };
}
