// A seeded, made-up run of a pooled allocator, with the true lifetime of each block.
import { randomLcg } from 'd3';
import type { TraceEvent } from '../../analysis/events.ts';

export interface TrueBlock {
  /** Its number in order of allocation, from 1. */
  id: number;
  address: bigint;
  size: number;
  stream: number;
  /** The stack, whose one frame is `site${site}.py`. */
  site: number;
  allocTime: number;
  freeTime: number | null;
  reusableTime: number | null;
  accesses: number;
}

export interface RunOptions {
  seed: number;
  steps: number;
  base?: bigint;
  /** How many places there are for blocks, and so the most that can be live at once. */
  slots?: number;
  /** The chance that a block is never freed. */
  leak?: number;
  /** The chance that a step launches a kernel. */
  work?: number;
}

const SLOT_BYTES = 1 << 16;
export const SITES = 6;

export function randomRun({ seed, steps, base = 0x7f00_0000_0000n, slots = 64, leak = 0.0005, work = 0 }: RunOptions) {
  const random = randomLcg(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const events: TraceEvent[] = [{ type: 'pool', id: 7, allocator: 'other', name: 'pool', graphPrivate: false }];
  for (const id of [1, 2]) {
    events.push({
      type: 'stream',
      id,
      device: 0,
      context: 1,
      flavor: 'non-blocking',
      handle: BigInt(id),
      thread: null,
    });
  }
  for (let id = 1; id <= SITES; id++) {
    events.push({ type: 'frame', id: id * 1000, file: `site${id}.py`, line: id, function: 'step', language: 'python' });
    events.push({ type: 'stack', id: id * 77, frame: id * 1000, parent: 0 });
  }
  const where = { device: 0, pool: 7, stack: 0 };
  const segment = { address: base, size: slots * SLOT_BYTES, stream: null, registration: 'device' } as const;
  events.push({ type: 'segment-add', time: 1, ...segment, ...where });

  const blocks: TrueBlock[] = [];
  const tenants = new Map<number, TrueBlock>();
  const leaked = new Set<TrueBlock>();
  let time = 1;
  for (let step = 0; step < steps; step++) {
    // Mostly bursts, with rare long pauses; and low slots turn over far faster than high ones.
    time += 1 + (random() < 0.0003 ? below(20_000_000) : below(2000));
    const slot = Math.floor(random() ** 3 * slots);
    const address = base + BigInt(slot * SLOT_BYTES);
    const tenant = tenants.get(slot);
    if (!tenant) {
      const [size, stream, site] = [512 * (1 + below(SLOT_BYTES / 512)), 1 + (slot % 2), 1 + below(SITES)];
      const times = { allocTime: time, freeTime: null, reusableTime: null };
      const block = { id: blocks.length + 1, address, size, stream, site, accesses: 0, ...times };
      blocks.push(block);
      tenants.set(slot, block);
      if (slot > slots / 4 && random() < leak) leaked.add(block);
      events.push({ type: 'alloc', time, address, size, requestedSize: size, stream, ...where, stack: site * 77 });
    } else if (tenant.freeTime !== null) {
      tenant.reusableTime = time;
      tenants.delete(slot);
      events.push({ type: 'reusable', time, address, device: 0 });
    } else if (random() < work) {
      tenant.accesses++;
      const accesses = [{ address, size: 512, dense: true, mode: 'read-write', evidence: 'exact' } as const];
      const call = { kind: 'kernel', name: `kernel${tenant.site}`, operator: null, forwardStack: 0 } as const;
      events.push({ type: 'work', time, stream: tenant.stream, stack: 77, hostWaits: 'nothing', accesses, ...call });
    } else if (!leaked.has(tenant)) {
      const reusable = random() < 0.8;
      tenant.freeTime = time;
      if (reusable) {
        tenant.reusableTime = time;
        tenants.delete(slot);
      }
      events.push({ type: 'free', time, address, device: 0, reusable, stack: 0 });
    }
  }
  return { events, blocks };
}

export const holdsMemoryAt = (block: TrueBlock, time: number): boolean =>
  block.allocTime <= time && time < (block.reusableTime ?? Infinity);
