// The rows of a rocpd database. Schema 3 gives each row its times, thread, agent and stream; schema 4 refers to them.
import { type Address, HOST } from '../../../analysis/events.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { clipName } from '../../tables/stack-table.ts';
import { asAddress, asSize, isDevice } from '../syntax/numbers.ts';
import type { Row, SqliteFile } from '../syntax/sqlite-file.ts';

/** Something with a start and an end, in nanoseconds from some moment of this capture. */
export interface Span {
  start: number;
  end: number;
  pid: unknown;
  thread: unknown;
  /** Null where the row names no agent. */
  device: number | null;
  stream: bigint;
  event: unknown;
}

export interface Region extends Span {
  name: string;
}

export interface MemoryRow extends Span {
  type: unknown;
  level: unknown;
  address: Address;
  size: number;
}

export interface WorkRow extends Span {
  /** When the host called for it, where a call shares its id. */
  queuedAt?: number;
  name: string;
  copy: { from: Address; to: Address; size: number } | null;
}

export const PROCESS_TABLE = 'rocpd_info_process';
const PLACE = ['pid', 'tid', 'agent_id', 'stream_id'];
const ROWS_BETWEEN_PAUSES = 50_000;

export const integer = (value: unknown): number | null => (typeof value === 'bigint' ? asSize(Number(value)) : null);
export const text = (value: unknown): string => (typeof value === 'string' ? clipName(value) : '');

/** One capture's tables, whose names all end in its UUID. `rocpd merge` puts several captures in one file. */
export class RocpdTables {
  readonly agents = new Map<unknown, { device: number; name: string | null }>();
  private readonly input: Input;
  private readonly file: SqliteFile;
  private readonly suffix: string;
  private readonly strings = new Map<unknown, string>();
  private readonly timestamps = new Map<unknown, unknown>();
  private readonly tracks = new Map<unknown, Row>();
  private origin: bigint | undefined;

  private constructor(input: Input, file: SqliteFile, suffix: string) {
    this.input = input;
    this.file = file;
    this.suffix = suffix;
  }

  static async open(input: Input, file: SqliteFile, suffix: string): Promise<RocpdTables> {
    const tables = new RocpdTables(input, file, suffix);
    await tables.each('string', ['id', 'string'], [], (row) => tables.strings.set(row.id, text(row.string)));
    await tables.each('timestamp', ['id', 'value'], [], (row) => tables.timestamps.set(row.id, row.value));
    await tables.each('track', ['id'], PLACE, (row) => tables.tracks.set(row.id, row));
    await tables.each('info_agent', ['id', 'type', 'type_index'], ['product_name', 'name'], (row) => {
      const device = row.type === 'GPU' ? integer(row.type_index) : HOST;
      if (device !== HOST && !isDevice(device)) throw tables.fault('info_agent', 'has no valid GPU number');
      tables.agents.set(row.id, { device, name: text(row.product_name) || text(row.name) || null });
    });
    return tables;
  }

  /** A missing table has no rows. One that lacks a `required` column is of a schema that is not known here. */
  async each(table: string, required: string[], optional: string[], use: (row: Row) => unknown): Promise<void> {
    const name = `rocpd_${table}${this.suffix}`;
    const present = this.file.columns(name);
    if (present.size === 0) return;
    const missing = required.find((column) => !present.has(column));
    if (missing)
      throw new InputError(this.input.path, `rocpd_${table} lacks "${missing}": only schemas 3 and 4 are read`);
    let count = 0;
    for (const row of this.file.rows(name, required, optional)) {
      if (++count > LIMITS.rocpdRows) {
        throw new InputError(this.input.path, `rocpd_${table} has more than ${LIMITS.rocpdRows} rows`);
      }
      use(row);
      if (count % ROWS_BETWEEN_PAUSES === 0) await this.input.replayed(0);
    }
  }

  regions(): Promise<Region[]> {
    return this.spans('region', ['name_id'], (row) => ({ name: this.strings.get(row.name_id) ?? '' }));
  }

  memory(): Promise<MemoryRow[]> {
    return this.spans('memory_allocate', ['type', 'level', 'address', 'size'], ({ type, level, ...row }, span) => {
      const [address, size] = [asAddress(row.address ?? 0n), integer(row.size)];
      if (address === null || size === null) throw this.fault('memory_allocate', 'has no valid address or size');
      if (type === 'ALLOC' && level !== 'SCRATCH' && address !== 0n && span.device === null) {
        throw this.fault('memory_allocate', 'allocates on no known agent');
      }
      return { type, level, address, size };
    });
  }

  async work(): Promise<WorkRow[]> {
    const kernels = new Map<unknown, string>();
    await this.each('info_kernel_symbol', ['id'], ['display_name', 'kernel_name'], (row) =>
      kernels.set(row.id, text(row.display_name) || text(row.kernel_name)),
    );
    const dispatches: WorkRow[] = await this.spans('kernel_dispatch', ['kernel_id'], (row) => ({
      name: kernels.get(row.kernel_id) || 'kernel',
      copy: null,
    }));
    const columns = ['name_id', 'size', 'src_address', 'dst_address', 'src_agent_id', 'dst_agent_id'];
    const copies = await this.spans('memory_copy', columns, (row) => {
      const devices = [row.dst_agent_id, row.src_agent_id].map((id) => this.agents.get(id)?.device ?? HOST);
      const [from, to] = [asAddress(row.src_address) ?? 0n, asAddress(row.dst_address) ?? 0n];
      return {
        name: this.strings.get(row.name_id) || 'copy',
        device: devices.find((device) => device !== HOST) ?? null,
        copy: { from, to, size: integer(row.size) ?? 0 },
      };
    });
    return dispatches.concat(copies);
  }

  private async spans<More>(table: string, columns: string[], more: (row: Row, span: Span) => More) {
    const refers = this.file.has(`rocpd_${table}${this.suffix}`, 'start_id');
    const own = refers ? ['start_id', 'end_id', 'track_id'] : ['start', 'end'];
    const spans: (Span & More)[] = [];
    await this.each(table, [...own, ...columns], ['event_id', ...(refers ? [] : PLACE)], (row) => {
      const place = refers ? this.tracks.get(row.track_id) : row;
      const start = refers ? this.timestamps.get(row.start_id) : row.start;
      const end = refers ? this.timestamps.get(row.end_id) : row.end;
      if (!place || typeof start !== 'bigint' || typeof end !== 'bigint') {
        throw this.fault(table, 'has no valid time or track');
      }
      this.origin ??= start;
      const span: Span = {
        start: Number(start - this.origin),
        end: Number((end > start ? end : start) - this.origin),
        pid: place.pid,
        thread: place.tid,
        device: this.agents.get(place.agent_id)?.device ?? null,
        stream: asAddress(place.stream_id) ?? 0n,
        event: row.event_id,
      };
      spans.push(Object.assign(span, more(row, span)));
    });
    return spans;
  }

  private fault(table: string, cause: string): InputError {
    return new InputError(this.input.path, `a row of rocpd_${table} ${cause}`);
  }
}
