// What the agent's searches found to hold blocks.
import type { Holder } from '../../events.ts';
import type { SiteFrame } from '../answers.ts';

export interface Sighting extends Omit<Holder, 'address' | 'stack'> {
  time: number;
  scope: SiteFrame | undefined;
}

/** By a block's index in the history, in order of time. */
export type Sightings = Map<number, Sighting[]>;

/** What the last search between two times found, without the libraries' passing variables if anything else holds it. */
export function lastSighted(all: Sighting[] = [], from = -Infinity, to = Infinity): Sighting[] {
  const last = all.findLast(({ time }) => from < time && time < to);
  const found = all.filter(({ time }) => time === last?.time);
  const lasting = found.filter(({ scope, throughGraph }) => throughGraph || !scope?.library);
  return lasting.length > 0 ? lasting : found;
}

/** An argument of one of PyTorch's layers, which says nothing of what will hold the block afterwards. */
export const isInPassing = ({ scope, throughGraph }: Sighting): boolean =>
  !throughGraph && scope !== undefined && scope.library && /\btorch[/\\]nn[/\\]/.test(scope.file);

export const isGarbage = (found: Sighting[]): boolean =>
  found.length > 0 && found.every(({ place }) => place === 'cycle');
