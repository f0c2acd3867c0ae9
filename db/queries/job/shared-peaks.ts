// The peaks of what processes share: a card, or a host's pinned memory.
import type { Levels } from '../../../analysis/records.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { ID_SPAN } from '../../ids.ts';
import { LEVEL_NAMES, SAMPLE } from '../../tiles/layout.ts';
import { gpus, pinnedHosts } from '../insights/devices.ts';
import { overview } from '../overview.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { members } from './roster.ts';

export type BudgetLevel = 'allocated' | 'reserved' | 'pinned';

export interface SharedPeak {
  /** The most that they held at one time. */
  bytes: number;
  /** The one with the highest peak of its own first. */
  users: DeviceView[];
  /** No UUID says that they are one card: their logs give the same host, ordinal and model. */
  assumed: boolean;
}

type Level = keyof Levels;

/** A device's sum of some levels, as it changes. It ends with its process. */
function* changes(trace: StoredTrace, view: DeviceView, levels: Level[]): Generator<[time: number, bytes: number]> {
  const { offset, end } = trace.clock(view.process);
  // Before a pool shows itself, its driver memory counts in every level.
  const columns = levels.map((level) => ({
    at: SAMPLE.levels + LEVEL_NAMES.indexOf(level),
    most: view.peaks[level]?.bytes ?? 0,
  }));
  for (const leaf of trace.tiles.leaves(trace.tiles.roots(view.process, 'levels', view.device), () => true)) {
    const samples = trace.tiles.readOnce(leaf);
    for (let i = 0; i < samples.length; i += SAMPLE.width) {
      yield [samples[i + SAMPLE.time]! + offset, sumOf(columns, ({ at, most }) => Math.min(samples[i + at]!, most))];
    }
  }
  yield [offset + end + 1, 0];
}

function highestSum(trace: StoredTrace, users: DeviceView[], levels: Level[]): number {
  const cursors = users.map((view) => {
    const rest = changes(trace, view, levels);
    return { rest, next: rest.next().value as [number, number] | undefined, bytes: 0 };
  });
  let [sum, highest] = [0, 0];
  while (cursors.length > 0) {
    const cursor = cursors.reduce((a, b) => (b.next![0] < a.next![0] ? b : a));
    sum += cursor.next![1] - cursor.bytes;
    highest = Math.max(highest, sum);
    cursor.bytes = cursor.next![1];
    cursor.next = cursor.rest.next().value;
    if (!cursor.next) cursors.splice(cursors.indexOf(cursor), 1);
  }
  return highest;
}

/** Only the agent's logs tell when each process held its memory, and on which host. */
function hostOf(trace: StoredTrace, { process }: DeviceView): string | null {
  const { format, host } = members(trace).get(process)!;
  return format === 'agent' ? host : null;
}

function cardPeaks(trace: StoredTrace, level: 'allocated' | 'reserved'): SharedPeak[] | null {
  const all = gpus(trace);
  if (all.length === 0 || all.some(({ peaks }) => peaks[level] === null)) return null;
  const uuids = new Map(
    trace.driver
      .all<{ key: string; uuid: string }>(`SELECT (id / ${ID_SPAN}) || ' ' || device AS key, uuid FROM _uuid`)
      .map(({ key, uuid }) => [key, uuid]),
  );
  const uuidOf = ({ process, device }: DeviceView) => uuids.get(`${process} ${device}`);
  const guess = (gpu: DeviceView) => hostOf(trace, gpu) && JSON.stringify([hostOf(trace, gpu), gpu.device, gpu.name]);
  const own = ({ peaks }: DeviceView) =>
    (level === 'allocated' ? peaks.allocatedEver : undefined) ?? peaks[level]!.bytes;
  const alone = (gpu: DeviceView): SharedPeak => ({ bytes: own(gpu), users: [gpu], assumed: false });
  return [...Map.groupBy(all, (gpu) => uuidOf(gpu) ?? guess(gpu) ?? gpu).values()].flatMap((users) => {
    if (users.length === 1) return users.map(alone);
    const assumed = uuidOf(users[0]!) === undefined;
    // More than a card holds: a launcher showed each rank a GPU 0 of its own.
    if (assumed && highestSum(trace, users, ['reserved']) > (users[0]!.totalBytes ?? 0)) return users.map(alone);
    return { bytes: highestSum(trace, users, [level]), users: users.sort((a, b) => own(b) - own(a)), assumed };
  });
}

/** Host memory that is known to be pinned, all of it. Null if the trace does not show that. */
export function pinnedMemory(trace: StoredTrace): DeviceView[] | null {
  const pinned = pinnedHosts(trace);
  return pinned.length > 0 || overview(trace).processes.some(({ sees }) => sees.accesses) ? pinned : null;
}

/** The most that was pinned at one time, in its pools and outside them. */
export function pinnedPeak(trace: StoredTrace, users: DeviceView[]): number {
  const held = users.every(({ peaks }) => peaks.reserved)
    ? 'reserved'
    : users[0]!.peaks.allocated
      ? 'allocated'
      : 'requested';
  return highestSum(trace, users, [held, 'outOfPool']);
}

function pinnedPeaks(trace: StoredTrace): SharedPeak[] | null {
  const pinned = pinnedMemory(trace);
  const own = ({ peaks }: DeviceView) => peaks.reserved?.bytes ?? 0;
  return (
    pinned &&
    [...Map.groupBy(pinned, (view) => hostOf(trace, view) ?? view).values()].map((users) => ({
      bytes: pinnedPeak(trace, users),
      users: users.sort((a, b) => own(b) - own(a)),
      assumed: false,
    }))
  );
}

/** One for each card, or for each host. Null if the trace lacks the figure. */
export const sharedPeaks = (trace: StoredTrace, level: BudgetLevel): SharedPeak[] | null =>
  level === 'pinned' ? pinnedPeaks(trace) : cardPeaks(trace, level);
