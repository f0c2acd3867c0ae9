// What each record becomes, where that is more than the generated reader gives.
import type { GraphNodeAction, GraphNodeEvent, TraceEvent } from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import { DamagedRecord, type Fields } from '../fields.ts';
import * as generated from './records.generated.ts';

/** Declarations emit their own events. */
type RecordReader = (fields: Fields, ids: Declarations) => TraceEvent | void;

function graphNode({ time, node, ...action }: { time: number; node: number } & GraphNodeAction): GraphNodeEvent {
  return { type: 'graph-node', time, node, action };
}

const BY_NAME: Record<keyof typeof generated.TAGS, RecordReader> = {
  ...generated.EVENT_READERS,
  // Like any declaration, it may be stated again.
  process: (fields) => void generated.readProcess(fields),
  string: (fields, ids) => ids.declareString(generated.readString(fields)),
  frame: (fields, ids) => ids.declareFrame(generated.readFrame(fields, ids)),
  'native-frame': (fields, ids) => ids.declareNativeFrame(generated.readNativeFrame(fields, ids)),
  stack: (fields, ids) => ids.declareStack(generated.readStack(fields, ids)),
  stream: (fields, ids) => ids.declareStream(generated.readStream(fields, ids)),
  pool: (fields, ids) => ids.declarePool(generated.readPool(fields)),

  'device-settings': (fields) => ({ type: 'settings', ...generated.readDeviceSettings(fields) }),
  acquire(fields, ids) {
    const event = generated.readAcquire(fields, ids);
    const owner = event.opaqueOwner ?? ids.inlinedPoolOn(event.stack);
    if (owner) event.opaqueOwner = owner;
    return event;
  },
  alloc(fields, ids) {
    const event = generated.readAlloc(fields, ids);
    if (event.requestedSize === null && event.size === null) throw new DamagedRecord('a block has no size');
    return event;
  },
  work(fields, ids) {
    const event = generated.readWork(fields, ids);
    // An upload's entries follow its own accesses.
    if (event.accesses.at(-1)?.remark !== 'table') return event;
    const first = event.accesses.findIndex(({ remark }) => remark === 'table');
    event.table = event.accesses.splice(first).map(({ address }) => address);
    return event;
  },

  'work-node': (fields, ids) => graphNode({ does: 'work', ...generated.readWorkNode(fields, ids) }),
  'alloc-node': (fields, ids) => graphNode({ does: 'alloc', ...generated.readAllocNode(fields, ids) }),
  'free-node': (fields, ids) => graphNode({ does: 'free', ...generated.readFreeNode(fields, ids) }),
  'event-node': (fields, ids) => graphNode(generated.readEventNode(fields, ids)),
  'graph-exec'(fields) {
    const event = generated.readGraphExec(fields);
    if (event.steps.some(({ after }, step) => after.some((earlier) => earlier >= step))) {
      throw new DamagedRecord("a graph's steps are out of order");
    }
    return event;
  },
};

export const READERS: readonly (RecordReader | undefined)[] = Array.from({ length: 256 }, (_, tag) => {
  const name = Object.entries(generated.TAGS).find(([, each]) => each === tag)?.[0];
  return BY_NAME[name as keyof typeof BY_NAME];
});
