// Lays out blocks by address, with a finding's bytes marked. Order is kept, but not scale: a few bytes must show.
import type { BlockView, FindingView } from '../../db/queries/trace-source.ts';
import { formatBytes } from '../ui/format.ts';
import { KINDS, SIDES, tenantName, type Side } from './kinds.ts';

/** Of the width, what is shared equally among the stretches between boundaries. The rest goes by their sizes. */
const EQUAL_SHARE = 0.6;

interface Extent<Place> {
  from: Place;
  to: Place;
}

export interface ByteMapLayout {
  /** Blocks that overlap lie in rows of their own. One without a side is no block's, or a block's rounding. */
  pieces: (Extent<number> & { side: Side | null; label: string; labelled: Extent<number>; row: number })[];
  rows: number;
  mark: Extent<number> & { label: string };
}

type Piece = Extent<bigint> & Omit<ByteMapLayout['pieces'][number], 'from' | 'to' | 'labelled'>;

const overlaps = (a: Extent<bigint>, b: Extent<bigint>): boolean => a.from < b.to && b.from < a.to;

/** A label should not straddle the mark's edge. */
function widestPart({ from, to }: Extent<number>, mark: Extent<number>): Extent<number> {
  const cuts = [from, ...[mark.from, mark.to].filter((x) => from < x && x < to), to];
  const parts = cuts.slice(1).map((end, index) => ({ from: cuts[index]!, to: end }));
  return parts.reduce((widest, part) => (part.to - part.from > widest.to - widest.from ? part : widest));
}

function piecesOf(finding: FindingView, side: Side, block: BlockView, mark: Extent<bigint>): Piece[] {
  const from = BigInt(block.address!);
  const used = Math.min(block.requestedSize ?? block.size, block.size);
  const own = { side, label: `${tenantName(finding, side)} · ${formatBytes(used)}`, row: 0 };
  const rounding = { from: from + BigInt(used), to: from + BigInt(block.size) };
  // The rounding is drawn only where an overrun enters or crosses it.
  const showsRounding = rounding.from < rounding.to && (overlaps(rounding, mark) || rounding.to === mark.from);
  const whole = { ...own, from, to: rounding.from };
  return showsRounding ? [whole, { ...rounding, side: null, label: 'rounding', row: 0 }] : [whole];
}

/** Null where the finding is about time rather than place, or its blocks are unknown. */
export function layOutByteMap(finding: FindingView, left: number, right: number): ByteMapLayout | null {
  const { address, size, earlier, later } = finding;
  const marked = KINDS[finding.kind].bytes;
  const sides = SIDES.filter((side) => finding[side].block?.address);
  if (marked === undefined || address === null || !size || sides.length === 0) return null;
  const mark = { from: BigInt(address), to: BigInt(address) + BigInt(size) };
  const drawn = earlier.block?.id === later.block?.id ? sides.slice(0, 1) : sides;
  const [first = [], second = []] = drawn.map((side) => piecesOf(finding, side, finding[side].block!, mark));
  const isStacked = first.some((a) => second.some((b) => overlaps(a, b)));
  const pieces = [...first, ...second.map((piece) => ({ ...piece, row: Number(isStacked) }))];
  if (!pieces.some((piece) => overlaps(piece, mark))) pieces.push({ ...mark, side: null, label: 'no block', row: 0 });

  const bounds = [...new Set([...pieces, mark].flatMap(({ from, to }) => [from, to]))].sort((a, b) => Number(a - b));
  const span = Number(bounds.at(-1)! - bounds[0]!);
  const x = (at: bigint) =>
    left +
    (right - left) *
      ((EQUAL_SHARE * bounds.indexOf(at)) / (bounds.length - 1) + ((1 - EQUAL_SHARE) * Number(at - bounds[0]!)) / span);
  const placed = <T extends Extent<bigint>>(extent: T) => ({ ...extent, from: x(extent.from), to: x(extent.to) });
  const marks = placed({ ...mark, label: `${formatBytes(size)} ${marked}` });
  return {
    pieces: pieces.map(placed).map((piece) => ({ ...piece, labelled: widestPart(piece, marks) })),
    rows: isStacked ? 2 : 1,
    mark: marks,
  };
}
