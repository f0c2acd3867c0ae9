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

const LINE = 'line ';

export const isLineKey = (key: string): boolean => key.startsWith(LINE);

export const lineKey = ({ held, site, label }: StackUsage): string =>
  `${LINE}${held} ${site ? `${site.function} ${fullLocation(site)}` : (label ?? '')}`;

/** Memory by the line blamed for it, whoever called that line. Largest first. */
export function topLines(usage: StackUsage[]): Line[] {
  return groups(usage, lineKey)
    .map(([key, entries]) => {
      const { site, label } = entries[0]!;
      return {
        key,
        name: site ? frameName(site) : (label ?? NO_STACK_NAME),
        frame: site,
        stacks: [...new Set(entries.map((entry) => entry.stackId))],
        bytes: sum(entries, (entry) => entry.bytes),
        blocks: sum(entries, (entry) => entry.blocks),
      };
    })
    .sort((a, b) => b.bytes - a.bytes);
}

const FEWEST_SCOPES = 3;

/** The scopes just above a tensor's name: as many as tell it from its namesakes among `labels`. */
export function scopeOf(label: string, labels: string[]): string {
  const path = label.split('/');
  const isShared = (from: number) => {
    const end = `/${path.slice(from).join('/')}`;
    return labels.some((other) => other !== label && other.endsWith(end));
  };
  let from = Math.max(path.length - 1 - FEWEST_SCOPES, 0);
  while (from > 0 && isShared(from)) from--;
  return path.slice(from, -1).join('/');
}
