import { max, sum } from 'd3';
import type { SegmentView } from '../../db/queries/trace-source.ts';

export type SegmentBlock = SegmentView['blocks'][number];

/** A block, or a hole where `block` is absent. */
export interface Piece {
  offset: number;
  size: number;
  block?: SegmentBlock;
}

export interface MappedSegment extends SegmentView {
  /** In address order, with no gaps. */
  pieces: Piece[];
  freeBytes: number;
  largestHole: number;
}

export function mapSegment(segment: SegmentView): MappedSegment {
  const pieces: Piece[] = [];
  let end = 0;
  for (const block of segment.blocks) {
    if (block.offset > end) pieces.push({ offset: end, size: block.offset - end });
    pieces.push({ offset: block.offset, size: block.size, block });
    end = Math.max(end, block.offset + block.size);
  }
  if (end < segment.size) pieces.push({ offset: end, size: segment.size - end });
  const holes = pieces.filter((piece) => !piece.block).map((hole) => hole.size);
  return { ...segment, pieces, freeBytes: sum(holes), largestHole: max(holes) ?? 0 };
}

/** The next or previous block, wrapping round. With none of them selected, the first or the last. */
export function blockBeside({ blocks }: SegmentView, selected: number | null, step: number): SegmentBlock | undefined {
  const current = blocks.findIndex(({ id }) => id === selected);
  if (current < 0) return blocks.at(step > 0 ? 0 : -1);
  return blocks.at((current + step) % blocks.length);
}

export const SEGMENT_ORDERS = {
  size: { label: 'Largest first', compare: (a, b) => b.size - a.size },
  free: { label: 'Most free first', compare: (a, b) => b.freeBytes - a.freeBytes },
  address: { label: 'By address', compare: (a, b) => Number(BigInt(a.address) - BigInt(b.address)) },
} satisfies Record<string, { label: string; compare(a: MappedSegment, b: MappedSegment): number }>;
