import type { Registration } from '../../analysis/events.ts';
import type { Operation } from '../../analysis/records.ts';
import { localId, processOf, referenced } from '../ids.ts';
import { Extents } from '../tiles/extents.ts';
import { TileReader, type Tile } from '../tiles/tile-reader.ts';
import type { Driver } from './driver.ts';
import { RowCache } from './row-cache.ts';
import { Stacks } from './stacks.ts';
import type { DeviceRef } from './trace-source.ts';

/** What many blocks share. Ids are global, and a stack of 0 is none. */
export interface BlockClass extends DeviceRef {
  lane: number;
  stream: number | null;
  pool: number | null;
  registration: Registration;
  label: string | null;
  preexisting: boolean;
  deferred: boolean;
  allocStack: number;
  freeStack: number;
  heldFor: { stream: number; stack: number } | null;
}

/** What many operations share. */
export type Call = Pick<Operation, 'kind' | 'stream' | 'name' | 'operator' | 'stack' | 'forwardStack'>;

export interface StoredLane extends DeviceRef {
  id: number;
  stream: number | null;
}

interface ClassRow extends Pick<BlockClass, 'lane' | 'pool' | 'registration' | 'label'> {
  id: number;
  preexisting: number;
  deferred: number;
  alloc_stack: number | null;
  free_stack: number | null;
  held_stream: number | null;
  held_stack: number | null;
}

interface CallRow extends Pick<Call, 'kind' | 'stream' | 'name' | 'operator'> {
  id: number;
  stack: number | null;
  forward_stack: number | null;
}

/** Where a process's own times, which its rows hold, lie on the trace's axis. */
export interface Clock {
  offset: number;
  /** In the process's own time. */
  end: number;
}

/** One unchanging state of a database, with the lookups that every query shares. */
export class StoredTrace {
  readonly driver: Driver;
  readonly stacks: Stacks;
  readonly tiles: TileReader;
  readonly lanes: ReadonlyMap<number, StoredLane>;
  readonly classes: RowCache<ClassRow, BlockClass>;
  readonly calls: RowCache<CallRow, Call>;
  private readonly clocks: Map<number, Clock>;
  private readonly extentsByLane = new Map<number, Extents>();

  constructor(driver: Driver) {
    this.driver = driver;
    this.stacks = new Stacks(driver);
    this.tiles = new TileReader(driver);
    this.clocks = new Map(
      driver
        .all<Clock & { id: number }>('SELECT id, time_offset AS offset, end_time AS "end" FROM _process')
        .map((row) => [row.id, row]),
    );
    this.lanes = new Map(
      driver
        .all<Omit<StoredLane, 'process'>>('SELECT id, device, stream FROM _lane')
        .map(({ id, device, stream }) => [id, { id, process: processOf(id), device, stream: referenced(id, stream) }]),
    );
    this.classes = new RowCache(driver, '_block_class', (row) => this.toClass(row));
    this.calls = new RowCache(driver, '_call', ({ id, kind, name, operator, ...row }) => ({
      kind,
      name,
      operator,
      stream: referenced(id, row.stream),
      stack: referenced(id, row.stack) ?? 0,
      forwardStack: referenced(id, row.forward_stack) ?? 0,
    }));
  }

  clock(process: number): Clock {
    return this.clocks.get(process) ?? { offset: 0, end: 0 };
  }

  lanesOf({ process, device }: DeviceRef): StoredLane[] {
    return [...this.lanes.values()].filter((lane) => lane.process === process && lane.device === device);
  }

  blockRoots(device: DeviceRef): Tile[] {
    return this.lanesOf(device).flatMap((lane) => this.tiles.roots(lane.process, 'blocks', localId(lane.id)));
  }

  extents(lane: number): Extents {
    let extents = this.extentsByLane.get(lane);
    if (!extents) {
      const [row] = this.driver.all<{ extents: Uint8Array }>('SELECT extents FROM _lane WHERE id = ?', lane);
      this.extentsByLane.set(lane, (extents = Extents.unpack(row?.extents ?? new Uint8Array())));
    }
    return extents;
  }

  private toClass(row: ClassRow): BlockClass {
    const { id, registration, label } = row;
    const lane = referenced(id, row.lane);
    const { device = 0, stream = null } = this.lanes.get(lane) ?? {};
    const heldStream = referenced(id, row.held_stream);
    return {
      process: processOf(id),
      device,
      lane,
      stream,
      pool: referenced(id, row.pool),
      registration,
      label,
      preexisting: row.preexisting === 1,
      deferred: row.deferred === 1,
      allocStack: referenced(id, row.alloc_stack) ?? 0,
      freeStack: referenced(id, row.free_stack) ?? 0,
      heldFor: heldStream === null ? null : { stream: heldStream, stack: referenced(id, row.held_stack) ?? 0 },
    };
  }
}

const latest = new WeakMap<Driver, { trace: StoredTrace; revision: number; growing: number }>();

/** The database as it is now. The same object comes back until a running recording adds to it. */
export function storedTrace(driver: Driver): StoredTrace {
  const known = latest.get(driver);
  if (known && !known.growing) return known.trace;
  const [state = { revision: 0, growing: 0 }] = driver.all<{ revision: number; growing: number }>(
    'SELECT revision, growing FROM _trace',
  );
  if (known?.revision === state.revision) return known.trace;
  const trace = new StoredTrace(driver);
  latest.set(driver, { trace, ...state });
  return trace;
}

/** Runs a query against one state of the database, whoever is writing to it. */
export function readTrace<T>(driver: Driver, query: (trace: StoredTrace) => T): T {
  const read = () => query(storedTrace(driver));
  return driver.snapshot ? driver.snapshot(read) : read();
}

/** Keeps one value for each state of a database. */
export function perTrace<T>(create: (trace: StoredTrace) => T): (trace: StoredTrace) => T {
  const values = new WeakMap<StoredTrace, T>();
  return (trace) => {
    if (!values.has(trace)) values.set(trace, create(trace));
    return values.get(trace)!;
  };
}
