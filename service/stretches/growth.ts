// How far a stretch of a run raised a GPU's allocated memory, and from which lines.
import type { DeviceRef, StackFrame, TimeWindow, TraceSource } from '../../db/queries/trace-source.ts';

export interface Growth {
  device: number;
  /** From the level at the stretch's start to its peak. */
  bytes: number;
  /** Largest first. */
  owners: { site: StackFrame; bytes: number }[];
}

/** What was allocated at `to`, less what was at `from`. */
async function growthBetween(source: TraceSource, where: DeviceRef, from: number, to: number): Promise<Growth> {
  const byLine = new Map<string, Growth['owners'][number]>();
  let total = 0;
  for (const [time, sign] of [
    [from, -1],
    [to, 1],
  ] as const) {
    for (const { site, bytes, held } of await source.usageByStack({ ...where, time })) {
      if (held !== 'allocated') continue;
      total += sign * bytes;
      if (site === null) continue;
      const line = `${site.file}:${site.line}`;
      byLine.set(line, { site, bytes: (byLine.get(line)?.bytes ?? 0) + sign * bytes });
    }
  }
  const owners = [...byLine.values()].filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  return { device: where.device, bytes: total, owners };
}

/** Nothing may have happened at `from` itself. */
export async function growthOf(source: TraceSource, where: DeviceRef, { from, to }: TimeWindow): Promise<Growth> {
  // With a bucket for each nanosecond, none reaches into a neighbouring stretch.
  const { times, allocated } = await source.levels({ ...where, from, to, pixels: to - from });
  const before = times[0] === from ? allocated[0]! : 0;
  const peak = allocated.reduce((highest, bytes, index) => (bytes > allocated[highest]! ? index : highest), 0);
  const bytes = (allocated[peak] ?? 0) - before;
  // The curve lacks the driver's latest allocations, which a pool may yet claim.
  const atEnd = await growthBetween(source, where, from, to);
  if (bytes <= Math.max(atEnd.bytes, 0)) return atEnd;
  return { ...(await growthBetween(source, where, from, times[peak]!)), bytes };
}
