import { requestedBytes } from '../../analysis/memory/padding.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { BlockView, FindingView } from './trace-source.ts';

type Bytes = Pick<FindingView, 'severity' | 'address' | 'size'>;

function placeIn(block: BlockView, address: bigint, size: number): string {
  const offset = Number(address - BigInt(block.address!));
  const used = requestedBytes(block);
  if (offset < 0) return `${formatBytes(-offset)} before the block`;
  if (offset >= used)
    return offset === used ? "just past the block's end" : `${formatBytes(offset - used)} past the block's end`;
  if (offset > 0) return `${formatBytes(offset)} into the block`;
  return size >= used ? 'the whole block' : "at the block's start";
}

/** With two blocks, an offset would not say into which. */
export function describeBytes(
  { severity, address, size }: Bytes,
  earlier: BlockView | null,
  later: BlockView | null,
): string | null {
  if (severity === 'advice' || address === null) return null;
  if (size === null) return `the bytes from ${address}`;
  const block = earlier && later && earlier.id !== later.id ? null : (earlier ?? later);
  return `${formatBytes(size)} at ${address}${block?.address ? `, ${placeIn(block, BigInt(address), size)}` : ''}`;
}
