// What a copy of a large trace keeps: its coarse zoom levels, and only some of its blocks and operations.
import { findings } from '../queries/findings.ts';
import type { StoredTrace } from '../queries/stored-trace.ts';
import { chooseTiles, type Kept } from './choose-tiles.ts';
import { MAX_RANGES } from './copied-tables.ts';
import type { Essentials } from './essentials.ts';
import { blockSpans, segmentSpans, type KeptSpan } from './kept-spans.ts';

export interface Reduction {
  kept: Kept;
  spans: KeptSpan[];
  /** Sentences for `Overview.omitted`. */
  omitted: string[];
}

/**
 * Keeps the essentials and all that findings name. `tileBytes` is for the zoom levels, and for the rare, long blocks
 * that fit in them whole; the coarsest level is always kept.
 */
export function reduce(trace: StoredTrace, essentials: Essentials, tileBytes: number): Reduction {
  const kept = chooseTiles(trace, tileBytes);
  const named = findings(trace);
  const blocks = new Set([
    ...essentials.blocks,
    ...named.flatMap(({ earlier, later }) => [earlier, later].flatMap(({ block }) => block?.id ?? [])),
  ]);
  const spans = [...blockSpans(trace, [...blocks]), ...segmentSpans(trace)].filter(
    ({ id, content }) => !kept[content].has(id),
  );
  for (const { id, content } of spans) kept[content].add(id);
  for (const id of [...essentials.operations, ...named.flatMap(({ waits }) => waits.map((wait) => wait.id))])
    kept.operations.add(id);

  const omitted = [...essentials.omitted];
  if (kept.dropsBlocks) omitted.push('While a filter is on, the timeline shows only the blocks that were kept.');
  for (const [table, what] of Object.entries({ _range: 'annotations', _activity: 'operators and kernels' })) {
    const { count } = trace.driver.all<{ count: number }>(`SELECT count(*) AS count FROM ${table}`)[0]!;
    if (count > MAX_RANGES) omitted.push(`Only the ${MAX_RANGES} longest of ${count} ${what} were kept.`);
  }
  return { kept, spans, omitted };
}
