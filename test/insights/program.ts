// Writes small programs as events: one bump-allocating pool, and stacks given as "file:line:function" from the inside out.
import type { TraceEvent } from '../../analysis/events.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { traceFromEvents, traceFromFiles, type ProcessOverrides } from '../support/traces.ts';

export const MiB = 2 ** 20;
export const TORCH = '/env/site-packages/torch';

export const insightsOf = async (...files: string[]) => createInsights((await traceFromFiles(...files)).driver);
export const explained = async (file: string) => (await (await insightsOf(file)).explain()).devices[0]!;

export class Program {
  readonly events: TraceEvent[] = [];
  private time = 0;
  private top = 0x7000_0000_0000n;
  private readonly stacks = new Map<string, number>();

  constructor(allocator: 'pytorch' | 'other' = 'other', totalBytes: number | null = null) {
    this.events.push(
      { type: 'device', device: 0, name: null, totalBytes },
      { type: 'pool', id: 1, allocator, name: 'pool', graphPrivate: false },
      ...[1, 2].map(
        (id) =>
          ({
            type: 'stream',
            id,
            device: 0,
            context: 1,
            flavor: 'non-blocking',
            handle: BigInt(id),
            thread: null,
          }) as const,
      ),
    );
  }

  /** The fields that every event of the device has. */
  now(...frames: string[]) {
    return { time: (this.time += 1000), device: 0, stack: this.stack(frames) };
  }

  segment(size: number, ...frames: string[]): bigint {
    const address = this.top;
    this.top += BigInt(size);
    this.events.push({
      type: 'segment-add',
      ...this.now(...frames),
      address,
      size,
      pool: 1,
      stream: 1,
      registration: 'device',
    });
    return address;
  }

  release(address: bigint, size: number, ...frames: string[]): void {
    this.events.push({ type: 'segment-remove', ...this.now(...frames), address, size });
  }

  allocAt(address: bigint, size: number, ...frames: string[]): bigint {
    this.events.push({ type: 'alloc', ...this.now(...frames), address, requestedSize: size, size, pool: 1, stream: 1 });
    return address;
  }

  /** In a segment of its own. */
  alloc(size: number, ...frames: string[]): bigint {
    return this.allocAt(this.segment(size, ...frames), size, ...frames);
  }

  /** A kernel that reads and writes a block. */
  use(address: bigint, ...frames: string[]): void {
    const { time, stack } = this.now(...frames);
    const accesses = [{ address, size: null, dense: false, mode: 'read-write', evidence: 'parameter' } as const];
    const work = { kind: 'kernel', name: 'kernel', operator: null, stack, forwardStack: 0, accesses } as const;
    this.events.push({ type: 'work', time, stream: 1, hostWaits: 'nothing', ...work });
  }

  free(...addresses: bigint[]): void {
    for (const address of addresses) this.events.push({ type: 'free', ...this.now(), address, reusable: true });
  }

  /** Frees a block that another stream still uses. */
  holdBack(address: bigint, ...frames: string[]): void {
    this.events.push({ type: 'record-stream', ...this.now(...frames), address, stream: 2 });
    this.events.push({ type: 'free', ...this.now(), address, reusable: false });
  }

  oom(size: number, deviceFreeBytes: number | null, ...frames: string[]): void {
    this.events.push({ type: 'oom', ...this.now(...frames), size, deviceFreeBytes, pool: 1, stream: 1 });
  }

  steps(count: number, body: (step: number) => void, annotation: string | null = 'train_step'): this {
    for (let step = 0; step < count; step++) {
      const start = this.time;
      body(step);
      if (annotation) this.events.push({ type: 'range', start, time: this.now().time, name: annotation, thread: null });
    }
    return this;
  }

  range(name: string, body: () => void): void {
    const start = this.now().time;
    body();
    this.events.push({ type: 'range', start, time: this.now().time, name, thread: null });
  }

  async insights(info?: ProcessOverrides) {
    return createInsights((await traceFromEvents(this.events, info)).driver);
  }

  async explain() {
    return (await (await this.insights()).explain()).devices[0]!;
  }

  private stack(frames: string[]): number {
    if (frames.length === 0) return 0;
    const known = this.stacks.get(frames.join());
    if (known) return known;
    const parent = this.stack(frames.slice(1));
    const id = this.stacks.size + 1;
    const [file, line, name = 'main'] = frames[0]!.split(':');
    this.events.push({ type: 'frame', id, file: file!, line: Number(line), function: name, language: 'python' });
    this.events.push({ type: 'stack', id, frame: id, parent });
    this.stacks.set(frames.join(), id);
    return id;
  }
}
