import { sumOf } from '../../analysis/sum.ts';
import type { DeviceRef, DeviceView, Overview, Peak, ProcessView } from '../../db/queries/trace-source.ts';

export const sameDevice = (a: DeviceRef, b: DeviceRef): boolean => a.process === b.process && a.device === b.device;

export const deviceKey = (ref: DeviceRef): string => `${ref.process}:${ref.device}`;

export const isHost = (ref: DeviceRef): boolean => ref.device < 0;

export function findDevice(overview: Overview, ref: DeviceRef): DeviceView | undefined {
  return overview.devices.find((device) => sameDevice(device, ref));
}

export function findProcess(overview: Overview, id: number): ProcessView | undefined {
  return overview.processes.find((process) => process.id === id);
}

export const shortDeviceName = (ref: DeviceRef): string => (isHost(ref) ? 'Host memory' : `GPU ${ref.device}`);

/** "GPU 0", or "rank 3 · GPU 3" in a trace of several processes. */
export function deviceName(overview: Overview, ref: DeviceRef): string {
  const process = overview.processes.length > 1 ? findProcess(overview, ref.process) : undefined;
  return process ? `${process.name} · ${shortDeviceName(ref)}` : shortDeviceName(ref);
}

export function streamName(overview: Overview, id: number | null): string | null {
  return overview.streams.find((stream) => stream.id === id)?.name ?? null;
}

export function poolName(overview: Overview, id: number | null): string {
  return overview.pools.find((pool) => pool.id === id)?.name ?? 'no pool';
}

/** When the device's blocks held the most. */
export function peakOf({ peaks }: DeviceView): Peak | null {
  return peaks.allocated ?? peaks.requested ?? peaks.reserved;
}

export const highestLevel = ({ peaks }: DeviceView): number =>
  Math.max(1, ...Object.values(peaks).map((peak) => peak?.bytes ?? 0));

/** The GPU that held the most, or host memory where no GPU held any. */
export function fullestDevice(devices: DeviceView[]): DeviceView | undefined {
  const bytes = (device: DeviceView) => peakOf(device)?.bytes ?? 0;
  const used = devices.filter((device) => bytes(device) > 0);
  const gpus = used.filter((device) => !isHost(device));
  return (gpus.length > 0 ? gpus : used).toSorted((a, b) => bytes(b) - bytes(a))[0];
}

/** The device to look at first: one that ran out of memory, else the fullest GPU. */
export function mainDevice(overview: Overview): DeviceView | undefined {
  const exhausted = overview.ooms.find((oom) => oom.fromPool);
  return (exhausted && findDevice(overview, exhausted)) ?? fullestDevice(overview.devices) ?? overview.devices[0];
}

/** Whether the trace has anything to lay along a time axis. */
export function hasTimeline(overview: Overview): boolean {
  return overview.duration > 0 && overview.processes.some((process) => process.sees.clock);
}

/** Some sources give only totals. */
export const hasBlocks = ({ lanes }: Overview): boolean => lanes.some(({ blocks }) => blocks > 0);

/** Stacked curves and steps read every block and operation. Beyond this many, they wait to be asked for. */
const FEW_RECORDS = 500_000;

export const isQuickToRead = ({ lanes, growing }: Overview): boolean =>
  !growing && sumOf(lanes, (lane) => lane.blocks + lane.operations) <= FEW_RECORDS;

/** Whether the trace holds the whole life of every block. */
export const hasHistory = ({ processes, growing, omitted }: Overview): boolean =>
  !growing && omitted.length === 0 && processes.some(({ sees }) => sees.lifetimes);
