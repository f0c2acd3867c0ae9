// What the other tables of an export add to its memory events. Any of them may be missing.
import type { ActivityEvent, DeviceEvent, Frame, RangeEvent } from '../../../analysis/events.ts';
import { clipName } from '../../tables/stack-table.ts';
import { asSize, asTime, asUnixNs, isDevice } from '../syntax/numbers.ts';
import type { SqliteFile } from '../syntax/sqlite-file.ts';

export interface ApiCall {
  name: string;
  callchain: unknown;
}

/** Push-pop and start-end ranges, from the program or from an NVTXT file. */
const NVTX_RANGES = '(59, 60, 70, 71)';

export const integer = (value: unknown) => (typeof value === 'bigint' ? asSize(Number(value)) : null);
const text = (value: unknown) => (typeof value === 'string' ? clipName(value) : null);

/** A global id packs a machine, a process in bits 24 to 47, and a thread beneath them. */
export const processKey = (globalId: unknown) => (typeof globalId === 'bigint' ? globalId >> 24n : 0n);
export const pidOf = (key: bigint) => Number(key & 0xffffffn);

export class Context {
  private readonly file: SqliteFile;
  private readonly strings = new Map<unknown, string>();
  private readonly calls = new Map<string, ApiCall>();
  private readonly callchains = new Map<unknown, Frame[]>();

  constructor(file: SqliteFile) {
    this.file = file;
    for (const { id, value } of file.rows('StringIds', ['id', 'value'])) this.strings.set(id, text(value) ?? '');
    if (!file.has('StringIds', 'id', 'value')) return;

    const memoryCalls = `WHERE nameId IN (SELECT id FROM StringIds
      WHERE value LIKE '%alloc%' OR value LIKE '%free%' OR value LIKE '%register%' OR value LIKE 'cuMem%' AND value NOT LIKE 'cuMemcpy%')`;
    const columns = ['globalTid', 'correlationId', 'nameId'];
    for (const row of file.rows('CUPTI_ACTIVITY_KIND_RUNTIME', columns, ['callchainId'], memoryCalls)) {
      const name = this.string(row.nameId).replace(/_v\d+$/, '');
      this.calls.set(`${processKey(row.globalTid)} ${row.correlationId}`, { name, callchain: row.callchainId });
      if (row.callchainId !== null) this.callchains.set(row.callchainId, []);
    }
    if (this.callchains.size === 0) return;
    for (const row of file.rows(
      'CUDA_CALLCHAINS',
      ['id', 'symbol', 'module', 'stackDepth'],
      [],
      'ORDER BY stackDepth',
    )) {
      const frame: Frame = {
        file: this.string(row.module),
        line: null,
        function: this.string(row.symbol),
        language: 'native',
      };
      this.callchains.get(row.id)?.push(frame);
    }
  }

  get hasStacks(): boolean {
    return [...this.callchains.values()].some((frames) => frames.length > 0);
  }

  /** Correlation ids are unique only within a process. */
  call(process: bigint, correlationId: unknown): ApiCall | undefined {
    return this.calls.get(`${process} ${correlationId}`);
  }

  frames(call: ApiCall | undefined): Frame[] {
    return this.callchains.get(call?.callchain) ?? [];
  }

  originUnixNs(): bigint | null {
    const [session] = this.file.rows('TARGET_INFO_SESSION_START_TIME', ['utcEpochNs']);
    return typeof session?.utcEpochNs === 'bigint' ? asUnixNs(session.utcEpochNs) : null;
  }

  command(process: bigint): string | null {
    const rows = [...this.file.rows('PROCESSES', ['globalPid', 'name'])];
    return text(rows.find(({ globalPid }) => processKey(globalPid) === process)?.name);
  }

  device(process: bigint, device: number): DeviceEvent {
    const visible = [...this.file.rows('TARGET_INFO_CUDA_DEVICE', ['gpuId', 'cudaId', 'pid'])];
    const own = visible.find(({ cudaId, pid }) => integer(cudaId) === device && integer(pid) === pidOf(process));
    const gpus = [...this.file.rows('TARGET_INFO_GPU', ['id'], ['name', 'totalMemory'])];
    const gpu = gpus.find(({ id }) => integer(id) === (own ? integer(own.gpuId) : device));
    return { type: 'device', device, name: text(gpu?.name), totalBytes: integer(gpu?.totalMemory) };
  }

  /** NVTX ranges, in order of ending. */
  *ranges(): Generator<[process: bigint, range: RangeEvent]> {
    const clauses = `WHERE eventType IN ${NVTX_RANGES} AND "end" >= start ORDER BY "end"`;
    for (const row of this.file.rows(
      'NVTX_EVENTS',
      ['start', 'end', 'eventType', 'globalTid'],
      ['text', 'textId'],
      clauses,
    )) {
      const name = text(row.text) ?? this.string(row.textId);
      const thread = typeof row.globalTid === 'bigint' ? Number(row.globalTid & 0xffffffn) : null;
      const [start, time] = [asTime(Number(row.start)), asTime(Number(row.end))];
      yield [processKey(row.globalTid), { type: 'range', start, time, name, thread }];
    }
  }

  /** Kernels, copies and memsets as the GPUs ran them. */
  *gpuWork(): Generator<[process: bigint, work: ActivityEvent]> {
    for (const [kind, plainName] of Object.entries({ KERNEL: 'kernel', MEMCPY: 'memcpy', MEMSET: 'memset' })) {
      const columns = ['start', 'end', 'deviceId', 'streamId'];
      for (const row of this.file.rows(`CUPTI_ACTIVITY_KIND_${kind}`, columns, ['globalPid', 'demangledName'])) {
        const [start, time, device] = [asTime(Number(row.start)), asTime(Number(row.end)), integer(row.deviceId)];
        if (!isDevice(device) || time < start) continue;
        const ran = { start, time, device, queue: integer(row.streamId) ?? 0, queuedAt: null };
        yield [
          processKey(row.globalPid),
          { type: 'activity', name: this.string(row.demangledName) || plainName, ...ran },
        ];
      }
    }
  }

  private string(id: unknown): string {
    return this.strings.get(id) ?? '';
  }
}
