import { baseName } from '../../analysis/units.ts';
import type { StackFrame } from '../../db/queries/trace-source.ts';

export { baseName, formatBytes, formatCount, formatShare, plural } from '../../analysis/units.ts';

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

/** Nanoseconds as "12.3 ms". With `resolution`, it has the digits to tell times that far apart. */
export function formatTime(ns: number, resolution = Math.abs(ns) / 200, keepZeros = false): string {
  if (ns === 0) return '0';
  const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(ns)) / 3), 0), TIME_UNITS.length - 1);
  const decimals = Math.min(Math.max(Math.ceil(power * 3 - Math.log10(resolution) - 1e-9), 0), power * 3);
  const digits = (ns / 1000 ** power).toFixed(decimals);
  return `${keepZeros ? digits : Number(digits)} ${TIME_UNITS[power]}`;
}

/** A moment on the trace's axis, to the microsecond. */
export const formatMoment = (ns: number): string => formatTime(ns, ns < 1e6 ? 1 : 1000, true);

type Location = Pick<StackFrame, 'file' | 'line'>;

export const fullLocation = ({ file, line }: Location): string => (line === null ? file : `${file}:${line}`);

/** "train.py:42". */
export const shortLocation = ({ file, line }: Location): string => fullLocation({ file: baseName(file), line });

/** "train.py" and ":42". The second is empty where the text does not end in a line number. */
export function splitAtLineNumber(text: string): [string, string] {
  const at = /:\d{1,9}$/.exec(text)?.index ?? text.length;
  return [text.slice(0, at), text.slice(at)];
}

/** "forward train.py:42". */
export const frameName = (frame: StackFrame): string => `${frame.function} ${shortLocation(frame)}`.trim();
