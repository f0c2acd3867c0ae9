import { outcomeOf, weightOf } from '../../evidence/weight.ts';
import { NO_STACK } from '../../events.ts';
import { bytesOf, callSide, strayingSide } from '../../findings/report.ts';
import { lineOf } from '../../findings/source-names.ts';
import type { Rule, RuleContext, StrayAccess } from '../rule.ts';
import { verb } from '../placed-access.ts';

/** A graph was replayed after a block that it captured was released outside the graph's own pool. */
export function staleGraphPointer({ catalog, report }: RuleContext): Rule {
  function fix({ former: { block }, call }: StrayAccess): string {
    const line = lineOf(catalog.site(block.freeStack), '');
    const where = line ? ` at ${line}` : '';
    if (catalog.frames(block.freeStack)[0]?.file.endsWith('torch/amp/autocast_mode.py')) {
      return `The graph captured autocast's cached copy of a weight, which was freed${where}. Capture under \`torch.autocast(..., cache_enabled=False)\`.`;
    }
    return catalog.site(call.stack)?.language === 'python'
      ? `Keep a reference to the array freed${where} for as long as the graph is replayed, and put new values into it with \`copy_\` or \`[...] =\`. Or capture the graph again.`
      : `Keep the block freed${where} allocated for as long as the graph is launched, or allocate it inside the capture with \`cudaMallocAsync\`. Or point the graph at the new block with \`cudaGraphExecUpdate\`.`;
  }

  return {
    replayedFreed(stray) {
      const { former, pointer, call } = stray;
      const { block } = former;
      const { captured, ...node } = call;
      const launch = { ...node, name: 'graph launch', operator: null, forwardStack: NO_STACK };
      report({
        kind: 'stale-graph-pointer',
        severity: outcomeOf(weightOf(pointer)),
        message: 'A graph was replayed after a block whose address it captured had been freed.',
        ...bytesOf(block),
        earlier: callSide({ ...node, ...captured, stream: null }, 'is captured with the address of the block', block),
        later: strayingSide(launch, pointer, `${verb(pointer)} that address after the free`, block),
        remedy: { type: 'words', fix: fix(stray) },
      });
    },
  };
}
