// Whether two touches of one block have bytes in common.
import type { Block } from '../records.ts';
import { covers, overlaps, type Span, type Touch } from './touch.ts';

/** A block of one word may be a flag, which a kernel polls while a copy sets it. */
const WORD_BYTES = 8;
/** Inductor passes its kernels only the buffers that they use. */
const GENERATED_KERNEL = /^triton_(?:poi|red|per|tem|for)_fused/;
/** Bounds the search between two pitches that never meet. */
const MOST_ROWS_COMPARED = 1 << 16;

/** Bytes that both certainly touch, or at least one of which both do. */
export type Shared = Span | 'none' | 'unknown';

const intersection = (a: Span, b: Span): Span => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });

/** The first of a touch's rows that ends after an offset. */
function rowAfter({ from, to, rows }: Touch, offset: number): Span {
  if (rows === undefined) return { from, to };
  const start = from + rows.pitch * Math.max(0, Math.floor((offset - from - rows.width) / rows.pitch) + 1);
  return { from: start, to: start + rows.width };
}

function firstCommonBytes(a: Touch, b: Touch): Shared {
  const both = intersection(a, b);
  for (let offset = both.from, tries = 0; offset < both.to; tries++) {
    if (tries === MOST_ROWS_COMPARED) return 'unknown';
    const common = intersection(rowAfter(a, offset), rowAfter(b, offset));
    if (overlaps(common, both) && common.from < common.to) return intersection(common, both);
    offset = common.from;
  }
  return 'none';
}

/** A kernel may ignore a pointer, unless its signature or operator gives that a role, or a compiler wrote the kernel. */
const isSurelyUsed = ({ mode, call }: Touch): boolean => mode !== 'unknown' || GENERATED_KERNEL.test(call.name);

export function sharedBytes(a: Touch, b: Touch, block: Block): Shared {
  const common = firstCommonBytes(a, b);
  if (typeof common === 'string' || (a.proven && b.proven)) return common;
  // Whichever of its bytes a vague access touches, they lie within an exact one that covers them all.
  const [exact, vague] = a.proven ? [a, b] : [b, a];
  const used = block.requestedSize ?? block.size;
  const bounds = intersection(vague, { from: 0, to: used });
  const enclosed = exact.proven && exact.rows === undefined && bounds.from < bounds.to && covers(exact, bounds);
  return enclosed && used > WORD_BYTES && isSurelyUsed(vague) ? bounds : 'unknown';
}
