import { NO_STACK, type TraceEvent } from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import type { Fields } from '../fields.ts';
import * as memory from './memory-records.ts';
import { readNote } from './notes.ts';
import * as work from './work-records.ts';

const LANGUAGES = ['python', 'native', 'device', 'operator'] as const;
const FLAVORS = ['legacy', 'per-thread', 'blocking', 'non-blocking', 'unknown'] as const;
const ALLOCATORS = ['pytorch', 'pytorch-pinned', 'cupy', 'cupy-pinned', 'nvtx', 'bfc', 'rmm', 'other'] as const;

/** Declarations emit their own events. */
type RecordReader = (fields: Fields, ids: Declarations) => TraceEvent | void;

export const PROCESS_TAG = 1;

/** By tag. Declarations are numbered in the order written. */
export const READERS: Readonly<Record<number, RecordReader>> = {
  2: (fields, ids) => ids.declareString({ id: ids.strings.nextId, text: fields.text() }),
  3: (fields, ids) =>
    ids.declareFrame({
      id: ids.frames.nextId,
      file: ids.string(),
      line: fields.integer() || null,
      function: ids.string(),
      language: fields.oneOf(LANGUAGES, 'language'),
    }),
  4: (fields, ids) => ids.declareNativeFrame({ id: ids.frames.nextId, module: ids.string(), offset: fields.integer() }),
  5: (_, ids) => ids.declareStack({ id: ids.stacks.nextId, caller: ids.stack(), frame: ids.frame() }),
  6: (fields) => ({ type: 'device', device: fields.device(), name: fields.text() || null, totalBytes: fields.size() }),
  7: (fields, ids) =>
    ids.declareStream({
      id: ids.streams.nextId,
      device: fields.device(),
      context: fields.integer(),
      flavor: fields.oneOf(FLAVORS, 'stream flavor'),
      handle: fields.address(),
      thread: fields.integer() || null,
      stack: NO_STACK,
    }),
  8: (fields, ids) =>
    ids.declarePool({
      id: ids.pools.nextId,
      allocator: fields.oneOf(ALLOCATORS, 'allocator'),
      name: fields.text(),
      graphPrivate: fields.flag(),
    }),
  9: (fields) => ({ type: 'settings', conf: fields.text() }),
  10: readNote,
  11: memory.readAcquire,
  12: memory.readRelease,
  13: memory.readSegmentAdd,
  14: memory.readSegmentRemove,
  15: memory.readAlloc,
  16: memory.readFree,
  17: memory.readReusable,
  18: memory.readRecordStream,
  19: memory.readOom,
  20: (fields) => ({
    type: 'range',
    time: fields.now(),
    start: fields.earlier(),
    name: fields.text(),
    thread: fields.integer() || null,
  }),
  21: work.readWork,
  22: work.readEventRecord,
  23: work.readEventWait,
  24: work.readHostSync,
  25: work.readDestroy,
  26: work.readGraphNode,
  27: work.readGraphExec,
  28: work.readGraphStep,
  29: work.readGraphLaunch,
};
