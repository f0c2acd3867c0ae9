import type { TraceEvent } from '../../analysis/events.ts';
import type { Declarations } from './declarations.ts';
import type { Fields } from './fields.ts';
import * as memory from './memory-records.ts';
import * as work from './work-records.ts';

const NOTE_KINDS = ['cut-short', 'opaque-pool', 'not-checked', 'notice'] as const;

/** Declarations emit their own events. */
type RecordReader = (fields: Fields, ids: Declarations) => TraceEvent | void;

export const PROCESS_TAG = 1;

/** By tag, as in the agent's log/record.h. */
export const READERS: Readonly<Record<number, RecordReader>> = {
  2: (_, ids) => ids.declareString(),
  3: (_, ids) => ids.declareFrame(),
  4: (_, ids) => ids.declareNativeFrame(),
  5: (_, ids) => ids.declareStack(),
  6: (fields) => ({ type: 'device', device: fields.device(), name: fields.text() || null, totalBytes: fields.size() }),
  7: (_, ids) => ids.declareStream(),
  8: (_, ids) => ids.declarePool(),
  9: (fields) => ({ type: 'settings', conf: fields.text() }),
  10: (fields, ids) => ({ type: 'note', kind: fields.oneOf(NOTE_KINDS, 'kind of note'), text: ids.string() }),
  11: memory.readAcquire,
  12: memory.readRelease,
  13: memory.readSegmentAdd,
  14: memory.readSegmentRemove,
  15: memory.readAlloc,
  16: memory.readFree,
  17: memory.readReusable,
  18: memory.readRecordStream,
  19: memory.readOom,
  20: (fields) => {
    const time = fields.now();
    const start = fields.upTo(time, 'start of range');
    return { type: 'range', time, start, name: fields.text(), thread: fields.integer() || null };
  },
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
