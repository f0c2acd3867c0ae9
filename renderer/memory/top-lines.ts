import { groups, sum } from 'd3';
import type { StackFrame, StackUsage } from '../../db/queries/trace-source.ts';
import type { CallSite } from '../state/store.ts';
import { frameName, fullLocation } from '../ui/format.ts';
import { NO_STACK_NAME } from './flame-tree.ts';

export interface Line extends CallSite {
  frame: StackFrame | null;
  bytes: number;
  blocks: number;
}

/** Memory by the line blamed for it, whoever called that line. Largest first. */
export function topLines(usage: StackUsage[]): Line[] {
  return groups(usage, ({ site, label }) => (site ? fullLocation(site) : (label ?? NO_STACK_NAME)))
    .map(([key, entries]) => {
      const { site, label } = entries[0]!;
      return {
        key,
        name: site ? frameName(site) : key,
        frame: site,
        label: site ? undefined : (label ?? undefined),
        stacks: [...new Set(entries.map((entry) => entry.stackId))],
        bytes: sum(entries, (entry) => entry.bytes),
        blocks: sum(entries, (entry) => entry.blocks),
      };
    })
    .sort((a, b) => b.bytes - a.bytes);
}
