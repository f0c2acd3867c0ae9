// Moves the selection among the blocks on screen, for the arrow keys.
import { least } from 'd3';
import type { BlockSpan } from '../../db/queries/trace-source.ts';
import { blockBox, isLiveAt, laneArea, xOf, type Scene } from './scene.ts';

export type Direction = 'up' | 'down' | 'left' | 'right';

/** From the top of the screen down. */
function blocksInSight(scene: Scene): BlockSpan[] {
  return scene.tracks.flatMap(({ row, lane }) => {
    if (row.type !== 'lane' || !lane) return [];
    const area = laneArea(scene, row);
    return lane.blocks.filter((block) => blockBox(scene, area, block)).sort((a, b) => b.offset - a.offset);
  });
}

/**
 * Up and down go through the blocks that hold memory at the instant, and left and right through the tenants of an
 * address. With none selected, the largest at the instant comes first.
 */
export function pickBlock(scene: Scene, selected: number | undefined, direction: Direction): BlockSpan | undefined {
  const blocks = blocksInSight(scene);
  const current = blocks.find(({ id }) => id === selected);
  if (!current) {
    const live = blocks.filter((block) => isLiveAt(block, scene.instant));
    const pixelsAway = ({ allocTime }: BlockSpan) => Math.abs(xOf(scene, allocTime) - xOf(scene, scene.instant));
    return least(live, ({ size }) => -size) ?? least(blocks, pixelsAway);
  }
  if (direction === 'up' || direction === 'down') {
    const time = isLiveAt(current, scene.instant) ? scene.instant : current.allocTime;
    const column = blocks.filter((block) => block === current || isLiveAt(block, time));
    return column[column.indexOf(current) + (direction === 'up' ? -1 : 1)];
  }
  const sign = direction === 'left' ? -1 : 1;
  const gap = ({ allocTime }: BlockSpan) => sign * (allocTime - current.allocTime);
  const beyond = blocks.filter((block) => block.lane === current.lane && gap(block) > 0);
  const sharesBytes = ({ offset, size }: BlockSpan) =>
    offset < current.offset + current.size && current.offset < offset + size;
  return least(beyond.filter(sharesBytes), gap) ?? least(beyond, gap);
}
