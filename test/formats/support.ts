import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { ProcessInfo, TraceEvent } from '../../analysis/events.ts';
import { summarise } from '../../service/summary.ts';
import { readTraceFile } from '../../collector/read-trace.ts';
import { framesOf, notesOf, only } from '../support/events.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';

export const fixture = (name: string) => path.join(FIXTURES, 'traces', name);
export const fixtureBytes = (name: string) => readFileSync(fixture(name));

export function fileOf(content: string | Uint8Array, name = 'trace', folder = temporaryFolder()): string {
  const file = path.join(folder, name);
  writeFileSync(file, content);
  return file;
}

/** A file's processes and events, without the analysis. */
export async function read(file: string) {
  const processes: ProcessInfo[] = [];
  const events: TraceEvent[] = [];
  await readTraceFile(file, (process) => {
    processes.push(process);
    return (event) => events.push(event);
  });
  const all = <T extends TraceEvent['type']>(type: T) => only(events, type);
  const frames = (stack: number) => framesOf(events, stack);
  return { process: processes[0]!, processes, events, all, frames, notes: notesOf(events).join('\n') };
}

/** For each GPU after a full import: its number, allocations, and peak requested, allocated and reserved bytes. */
export async function figures(...files: string[]) {
  const { devices } = await summarise(files);
  return devices.map((d) => [d.device, d.allocations, d.peakRequestedBytes, d.peakAllocatedBytes, d.peakReservedBytes]);
}

/** A protocol 4 pickle that shares repeated objects, as Python's does. */
export function pickle(root: unknown, { oneAtATime = false } = {}): Buffer {
  const parts: Uint8Array[] = [];
  const memo = new Map<unknown, number>();
  const put = (text: string) => parts.push(Buffer.from(text, 'latin1'));
  const uint32 = (value: number) => parts.push(new Uint8Array(new Uint32Array([value]).buffer));
  const write = (value: unknown): unknown => {
    if (memo.has(value)) return [put('j'), uint32(memo.get(value)!)];
    if (value === null || typeof value === 'boolean') return put(value === null ? 'N' : value ? '\x88' : '\x89');
    if (typeof value === 'number' && value === (value | 0)) return [put('J'), uint32(value)];
    if (typeof value === 'number' && !Number.isInteger(value)) {
      return [put('G'), parts.push(new Uint8Array(new Float64Array([value]).buffer).reverse())];
    }
    if (typeof value === 'number' || typeof value === 'bigint') {
      const unsigned = value >= 1n << 63n;
      put(unsigned ? '\x8a\x09' : '\x8a\x08');
      return [parts.push(new Uint8Array(new BigUint64Array([BigInt(value)]).buffer)), put(unsigned ? '\0' : '')];
    }
    memo.set(value, memo.size);
    if (typeof value === 'string') {
      return [put('X'), uint32(Buffer.byteLength(value)), parts.push(Buffer.from(value)), put('\x94')];
    }
    const isList = Array.isArray(value);
    put(isList ? ']\x94' : '}\x94');
    const items: unknown[][] = isList ? value.map((item) => [item]) : Object.entries(value as object);
    if (oneAtATime) return items.map((item) => [item.forEach(write), put(isList ? 'a' : 's')]);
    return items.length > 0 && [put('('), items.flat().forEach(write), put(isList ? 'e' : 'u')];
  };
  put('\x80\x04');
  write(root);
  put('.');
  return Buffer.concat(parts);
}
