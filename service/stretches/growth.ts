// How far a stretch of a run raised a GPU's allocated memory, and from which lines.
import type { DeviceRef, StackFrame, TimeWindow, TraceSource } from '../../db/queries/trace-source.ts';

export interface Growth {
  device: number;
  /** From the level at the stretch's start to its peak. */
  bytes: number;
  /** Largest first. */
  owners: { site: StackFrame; bytes: number }[];
}

async function ownersOfGrowth(source: TraceSource, where: DeviceRef, from: number, to: number) {
  const byLine = new Map<string, Growth['owners'][number]>();
  for (const time of [from, to]) {
    for (const { site, bytes, held } of await source.usageByStack({ ...where, time })) {
      if (site === null || held !== 'allocated') continue;
      const line = `${site.file}:${site.line}`;
      byLine.set(line, { site, bytes: (byLine.get(line)?.bytes ?? 0) + (time === from ? -bytes : bytes) });
    }
  }
  return [...byLine.values()].filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

/** Nothing may have happened at `from` itself. */
export async function growthOf(source: TraceSource, where: DeviceRef, { from, to }: TimeWindow): Promise<Growth> {
  // With a bucket for each nanosecond, none reaches into a neighbouring stretch.
  const { times, allocated } = await source.levels({ ...where, from, to, pixels: to - from });
  const before = times[0] === from ? allocated[0]! : 0;
  const peak = allocated.reduce((highest, bytes, index) => (bytes > allocated[highest]! ? index : highest), 0);
  const bytes = (allocated[peak] ?? 0) - before;
  const owners = bytes > 0 ? await ownersOfGrowth(source, where, from, times[peak]!) : [];
  return { device: where.device, bytes, owners };
}
