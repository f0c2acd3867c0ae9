// What memcheck and initcheck say of one access. Their text and their XML use the same phrases.
import type { SanitizerEvent } from '../../../analysis/events.ts';
import { asAddress, asSize } from '../syntax/numbers.ts';

export const BAD_ACCESS_TITLE = /^(?:Invalid |Uninitialized |Out-of-range |Host API (?:uninitialized )?memory access)/;

/** The first that matches counts. */
const KINDS: [RegExp, SanitizerEvent['kind']][] = [
  [/before (?:it|memory) is allocated|use-before-alloc/i, 'use-before-alloc'],
  [/after (?:it|memory) is free|use-after-free/i, 'use-after-free'],
  [/Uninitialized (?:\w+ memory read|access|memory access)/i, 'uninitialised-read'],
  [/out of bounds|Out-of-range|Invalid range/i, 'out-of-bounds'],
];

const NEAREST = /nearest allocation at (0x[\da-f]+) of size (\d[\d,.']*)/i;

export interface BadAccess extends Pick<SanitizerEvent, 'kind' | 'address' | 'size' | 'nearest'> {
  direction: string;
  byCopy: boolean;
}

/** Digits are grouped as the user's locale has it. */
export const groupedSize = (digits: string | undefined): number | null => asSize(Number(digits?.replace(/\D/g, '')));

/** Null for a fault that is none of Memlane's kinds, such as a misaligned address. */
export function badAccess(title: string, explanation: string): BadAccess | null {
  const text = `${title} ${explanation}`;
  const kind = KINDS.find(([phrase]) => phrase.test(text))?.[1];
  if (kind === undefined) return null;
  const byCopy = title.startsWith('Host API');
  const otherwise = kind === 'uninitialised-read' ? 'read' : 'access';
  const [, start, digits] = NEAREST.exec(text) ?? [];
  const [nearestAddress, nearestSize] = [asAddress(start), groupedSize(digits)];
  const hasNearest = kind === 'out-of-bounds' && nearestAddress !== null && nearestSize !== null;
  return {
    kind,
    byCopy,
    direction: /\b(?:read|write|atomic)\b/.exec(title)?.[0] ?? otherwise,
    // A copy's title gives all that it copied, and the explanation the first bad byte.
    address: asAddress(/\b0x[\da-f]+/i.exec(`${explanation.replace(NEAREST, '')} ${title}`)?.[0]),
    size: byCopy ? null : groupedSize(/of size (\d[\d,.']*)/.exec(title)?.[1]),
    ...(hasNearest && { nearest: { address: nearestAddress, size: nearestSize } }),
  };
}
