import type { Address, Time } from '../../../analysis/events.ts';
import { ContentFault } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

export const isSize = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

export const asSize = (value: unknown): number | null => (isSize(value) ? value : null);

export const isDevice = (value: unknown): value is number => isSize(value) && value <= LIMITS.device;

/** The device that some digits in a name stand for. */
export function deviceNumber(digits: string): number {
  if (isDevice(Number(digits))) return Number(digits);
  throw new ContentFault(`device ${digits.slice(0, 20)} is beyond the limit of ${LIMITS.device}`);
}

/** Writers that hold addresses in signed integers give the upper half as negative numbers. */
export function asAddress(value: unknown): Address | null {
  const exact =
    typeof value === 'bigint' ||
    Number.isSafeInteger(value) ||
    (typeof value === 'string' && /^(?:-?\d{1,20}|0x[\da-f]{1,16})$/i.test(value));
  return exact ? BigInt.asUintN(64, BigInt(value as bigint | number | string)) : null;
}

/** Keeps a span of nanoseconds whole, and short enough for the analysis to count on from it (52 days). */
export function asTime(nanoseconds: number): Time {
  return nanoseconds > 0 ? Math.min(Math.round(nanoseconds), 2 ** 52) : 0;
}

/** Null for a clock that did not start in 1970, such as one that counts from boot. */
export function asUnixNs(nanoseconds: bigint): bigint | null {
  return nanoseconds > 10n ** 18n && nanoseconds < 2n ** 63n ? nanoseconds : null;
}

export function microsecondsToNs(microseconds: number): bigint {
  const whole = Math.floor(microseconds);
  return BigInt(whole) * 1000n + BigInt(Math.round((microseconds - whole) * 1000));
}
