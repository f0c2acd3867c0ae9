import type { Moment } from './profile.ts';

const NANOSECONDS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 };

/** Reads "peak", "start", "end", "step:3" or a time such as "1.5s". */
export function parseMoment(text: string): Moment {
  const word = text.trim().toLowerCase();
  if (word === 'peak' || word === 'start' || word === 'end') return word;
  const step = /^step[:\s]*(\d+)$/.exec(word)?.[1];
  if (step) return { step: Number(step) };
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(ns|us|µs|ms|s)$/.exec(word) ?? [];
  if (amount) return { time: Math.round(Number(amount) * NANOSECONDS[unit as keyof typeof NANOSECONDS]) };
  throw new Error(`${JSON.stringify(text)} is not a moment: use peak, start, end, step:N or a time such as 1.5s`);
}
