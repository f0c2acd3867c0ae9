import { expect, test } from 'vitest';
import type { SegmentView } from '../../db/queries/trace-source.ts';
import { blockBeside } from '../../renderer/memory/segments.ts';

const segment = { blocks: [{ id: 1 }, { id: 2 }, { id: 3 }] } as SegmentView;

test.each([
  [null, 1, 1],
  [null, -1, 3],
  [2, 1, 3],
  [2, -1, 1],
  [3, 1, 1],
  [1, -1, 3],
])('from block %s, a step of %i leads to block %i', (selected, step, expected) => {
  expect(blockBeside(segment, selected, step)?.id).toBe(expected);
});
