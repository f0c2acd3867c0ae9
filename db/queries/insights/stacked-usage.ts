import { explainedSites } from '../../../analysis/explain/device.ts';
import { UsageBands } from '../../../analysis/explain/usage-bands.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { pixelTime } from '../idle.ts';
import { overview } from '../overview.ts';
import { bucketed } from '../series.ts';
import { perTrace, type StoredTrace } from '../stored-trace.ts';
import type { DeviceRef, DeviceView, DrawnWindow } from '../trace-source.ts';
import { historyOf } from './devices.ts';
import type { StackedUsage, Stacking } from './insights.ts';
import { readUses } from './read-uses.ts';

/** Of the devices that were asked for before the last. Each takes 25 bytes. */
const CHANGES_KEPT = 10_000_000;

const recent = perTrace(() => new Map<string, UsageBands>());

function readBands(trace: StoredTrace, device: DeviceView, by: Stacking): UsageBands {
  const history = historyOf(trace, device);
  return new UsageBands(explainedSites(history, readUses(trace, device, history)), by);
}

function bandsOf(trace: StoredTrace, { process, device }: DeviceRef, by: Stacking): UsageBands | undefined {
  const view = overview(trace).devices.find((one) => one.process === process && one.device === device);
  if (!view) return undefined;
  const [known, key] = [recent(trace), `${process} ${device} ${by}`];
  const bands = known.get(key) ?? readBands(trace, view, by);
  known.delete(key);
  while (sumOf([...known.values()], ({ changeCount }) => changeCount) > CHANGES_KEPT) {
    known.delete(known.keys().next().value!);
  }
  known.set(key, bands);
  return bands;
}

/** It has the buckets of `levels`, so that the two are drawn on the same pixels. */
export function stackedUsage(trace: StoredTrace, request: DeviceRef & DrawnWindow & { by: Stacking }): StackedUsage {
  const usage = bandsOf(trace, request, request.by);
  if (!usage) return { times: [], bands: [] };
  const { offset } = trace.clock(request.process);
  const { from, to, width } = bucketed(request, offset, pixelTime(trace, request));
  const result: StackedUsage = { times: [], bands: usage.bands.map((band) => ({ ...band, bytes: [] })) };
  const push = (time: number, change: number) => {
    const levels = usage.after(change);
    result.times.push(time);
    result.bands.forEach(({ bytes }, band) => bytes.push(levels[band]!));
  };

  let next = usage.changesBefore(from + offset);
  if (next > 0) push(from + offset, next - 1);
  while (usage.timeOf(next) < to + offset) {
    const time = usage.timeOf(next);
    const bucketEnd = (Math.floor((time - offset) / width) + 1) * width + offset;
    const end = Math.max(usage.changesBefore(bucketEnd), next + 1);
    const fullest = usage.fullest(next, end);
    push(time, fullest);
    if (fullest < end - 1 && usage.timeOf(end) >= bucketEnd + width) push(bucketEnd, end - 1);
    next = end;
  }
  return result;
}
