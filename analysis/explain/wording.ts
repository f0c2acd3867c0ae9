import { formatBytes } from '../units.ts';

export const formatCount = (count: number): string => count.toLocaleString('en-US');

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

/** "+64 MiB", "-512 B". */
export const formatChange = (bytes: number): string => `${bytes > 0 ? '+' : ''}${formatBytes(bytes)}`;
