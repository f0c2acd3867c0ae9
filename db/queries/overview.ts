import { HOST, REGISTRATIONS } from '../../analysis/events.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import { RULES_VERSION } from '../../analysis/rules-version.ts';
import { sumOf } from '../../analysis/sum.ts';
import { ID_SPAN, processOf, referenced } from '../ids.ts';
import { LEVEL_NAMES } from '../tiles/layout.ts';
import { rangeThreads } from './range-rows.ts';
import { settingsOf } from './records.ts';
import { perTrace, type StoredTrace } from './stored-trace.ts';
import type {
  ActivityTrack,
  DeviceRef,
  DeviceView,
  Lane,
  OomView,
  Overview,
  PoolView,
  ProcessView,
  StreamView,
} from './trace-source.ts';

/** As SQLite holds a view's fields: booleans as integers, and the rest as JSON. */
type Stored<View, Json extends keyof View = never> = {
  [Field in keyof View]: Field extends Json ? string : View[Field] extends boolean ? number : View[Field];
};

const PROCESS = `id / ${ID_SPAN} AS process`;
export const MAX_OOMS = 1000;

function processes(trace: StoredTrace): ProcessView[] {
  const notes = Map.groupBy(
    trace.driver.all<ProcessView['notes'][number] & { id: number }>('SELECT * FROM _note ORDER BY id'),
    ({ id }) => processOf(id),
  );
  const versions = Map.groupBy(
    trace.driver.all<ProcessView['versions'][number] & { id: number }>('SELECT * FROM _version ORDER BY id'),
    ({ id }) => processOf(id),
  );
  return trace.driver
    .all<Stored<Omit<ProcessView, 'notes' | 'versions' | 'allocatorSettings' | 'rangeRows'>, 'sees'>>(
      `SELECT id, name, format, format_name AS formatName, file, pid, rank, host, command, sees,
         starts_mid_run AS startsMidRun
       FROM _process ORDER BY rank NULLS LAST, id`,
    )
    .map((row) => ({
      ...row,
      sees: JSON.parse(row.sees),
      startsMidRun: row.startsMidRun === 1,
      allocatorSettings: settingsOf(trace, row.id),
      versions: (versions.get(row.id) ?? []).map(({ name, version }) => ({ name, version })),
      rangeRows: sumOf(rangeThreads(trace, row.id), ({ rows }) => rows),
      notes: (notes.get(row.id) ?? []).map(({ kind, text }) => ({ kind, text })),
    }));
}

function devices(trace: StoredTrace): DeviceView[] {
  return trace.driver
    .all<Stored<DeviceView, 'peaks'>>(
      `SELECT ${PROCESS}, device, name, total_bytes AS totalBytes, allocations, pooled, peaks FROM _device`,
    )
    .map((row) => {
      const peaks = JSON.parse(row.peaks) as DeviceView['peaks'];
      for (const level of LEVEL_NAMES) if (peaks[level]) peaks[level].time += trace.clock(row.process).offset;
      return { ...row, pooled: row.pooled === 1, peaks };
    });
}

function lanes(trace: StoredTrace, streams: StreamView[]): Lane[] {
  const names = new Map(streams.map(({ id, name }) => [id, name]));
  return trace.driver
    .all<Omit<Lane, 'name'>>(
      `SELECT id, ${PROCESS}, device, stream, blocks, operations, height AS heightBytes
       FROM _lane WHERE blocks + operations > 0 ORDER BY stream NULLS LAST`,
    )
    .map((row) => {
      const stream = referenced(row.id, row.stream);
      return { ...row, stream, name: names.get(stream ?? 0) ?? (row.device === HOST ? 'host' : 'no stream') };
    });
}

function ooms(trace: StoredTrace): OomView[] {
  // A pool's own failures matter most, and the driver's may number thousands.
  return trace.driver
    .all<Stored<Omit<OomView, 'stack'>> & { id: number; stack: number | null }>(
      `SELECT id, ${PROCESS}, device, time, size, device_free_bytes AS deviceFreeBytes,
         pool IS NOT NULL AS fromPool, stack
       FROM _oom ORDER BY fromPool DESC, id DESC LIMIT ${MAX_OOMS}`,
    )
    .map(({ id, ...row }) => ({
      ...row,
      time: row.time + trace.clock(row.process).offset,
      fromPool: row.fromPool === 1,
      stack: trace.stacks.stack(referenced(id, row.stack)),
    }))
    .sort((a, b) => a.time - b.time || a.process - b.process);
}

/** Each reason once, naming the processes that it applies to unless that is all of them. */
function notChecked(all: ProcessView[]): string[] {
  if (all.length === 0) return ['No process was recorded, so nothing was checked.'];
  const reasons = all.flatMap((process) => {
    const texts = process.notes.filter(({ kind }) => kind !== 'notice').map(({ text }) => text);
    if (!process.sees.accesses) {
      texts.unshift(
        `This ${process.formatName} does not show which work touched each block, so hazards between ` +
          'streams were not checked. Run the program under `memlane record` to check them.',
      );
    }
    return [...new Set(texts)].map((text) => ({ text, name: process.name }));
  });
  return [...Map.groupBy(reasons, ({ text }) => text)].map(([text, where]) =>
    where.length === all.length ? text : `${nameProcesses(where.map(({ name }) => name))}: ${text}`,
  );
}

/** The rules judge accesses, so a source without any loses nothing to their age. */
function olderRules({ driver }: StoredTrace, all: ProcessView[]): number | null {
  const judged = new Set(all.filter(({ sees }) => sees.accesses).map(({ id }) => id));
  const older = driver.all<{ process: number; version: number }>(
    `SELECT ${PROCESS}, version FROM _rules WHERE version < ? ORDER BY version`,
    RULES_VERSION,
  );
  return older.find(({ process }) => judged.has(process))?.version ?? null;
}

/** Processes come by rank, and within each the GPUs in order and then the host. */
export const overview = perTrace((trace): Overview => {
  const { driver } = trace;
  const [state] = driver.all<Stored<Pick<Overview, 'title' | 'omitted' | 'growing'>, 'omitted'>>(
    'SELECT title, omitted, growing FROM _trace',
  );
  const all = processes(trace);
  const order = new Map(all.map(({ id }, index) => [id, index]));
  const byDevice = (a: DeviceRef, b: DeviceRef) =>
    order.get(a.process)! - order.get(b.process)! ||
    Number(a.device === HOST) - Number(b.device === HOST) ||
    a.device - b.device;
  const registrations = new Set(
    driver
      .all<{ registration: string }>('SELECT DISTINCT registration FROM _block_class')
      .map((row) => row.registration),
  );
  const streams = driver.all<StreamView>(`SELECT id, ${PROCESS}, device, name FROM _stream ORDER BY id`);
  return {
    title: state?.title ?? '',
    duration: all.map(({ id }) => trace.clock(id)).reduce((most, { offset, end }) => Math.max(most, offset + end), 0),
    processes: all,
    devices: devices(trace).sort(byDevice),
    streams,
    pools: driver
      .all<Stored<PoolView>>(`SELECT id, ${PROCESS}, allocator, name, graph_private AS graphPrivate FROM _pool`)
      .map((row) => ({ ...row, graphPrivate: row.graphPrivate === 1 })),
    lanes: lanes(trace, streams).sort(byDevice),
    activityTracks: driver.all<ActivityTrack>(
      `SELECT id, ${PROCESS}, device, queue, rows FROM _activity_track ORDER BY process, device, queue`,
    ),
    registrations: REGISTRATIONS.filter((registration) => registrations.has(registration)),
    ooms: ooms(trace),
    notChecked: notChecked(all),
    olderRules: olderRules(trace, all),
    omitted: JSON.parse(state?.omitted ?? '[]'),
    growing: state?.growing === 1,
  };
});
