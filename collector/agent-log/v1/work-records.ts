// Records about work, its ordering, and graphs.
import type * as Events from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import { DamagedRecord, type Fields } from '../fields.ts';

const KINDS = ['kernel', 'copy', 'memset', 'collective', 'host-function'] as const;
const HOST_WAITS = ['nothing', 'earlier-work', 'completion'] as const;
const MODES = ['unknown', 'read', 'write', 'read-write'] as const;
const EVIDENCE = ['exact', 'operator', 'parameter', 'struct-word'] as const;
const DESTROYED = ['stream', 'event', 'context', 'graph-node', 'graph-exec'] as const;
const ACTIONS = ['work', 'alloc', 'free', 'record', 'wait'] as const;
const DENSE = 1 << 4;
const SIZED = 1 << 5;
const PITCHED = 1 << 6;

function readAccesses(fields: Fields): Events.Access[] {
  const accesses: Events.Access[] = [];
  for (let left = fields.count(); left > 0; left--) {
    const address = fields.address();
    const bits = fields.upTo(2 * PITCHED - 1, 'access');
    const access: Events.Access = {
      address,
      size: bits & SIZED ? fields.integer() : null,
      dense: (bits & DENSE) !== 0,
      mode: MODES[bits & 3]!,
      evidence: EVIDENCE[(bits >> 2) & 3]!,
    };
    // Only a parameter of its own has a mode. Format 1 called it a struct word where no tensor explained it.
    if (access.evidence === 'struct-word' && access.mode === 'read') {
      Object.assign(access, { evidence: 'parameter', remark: 'unexplained' });
    }
    if (bits & PITCHED) access.rows = fields.rows();
    accesses.push(access);
  }
  return accesses;
}

function readBody(fields: Fields, ids: Declarations): Events.Work {
  return {
    kind: fields.oneOf(KINDS, 'kind of work'),
    name: ids.string(),
    operator: ids.string() || null,
    stack: ids.stack(),
    forwardStack: ids.stack(),
    accesses: readAccesses(fields),
  };
}

export function readWork(fields: Fields, ids: Declarations): Events.WorkEvent {
  const time = fields.now();
  const stream = ids.stream();
  const hostWaits = fields.oneOf(HOST_WAITS, 'host wait');
  const firstPeer = fields.integer();
  const secondPeer = fields.integer();
  // Spreading the body into the event would take longer than decoding it.
  const { kind, name, operator, stack, forwardStack, accesses } = readBody(fields, ids);
  const event: Events.WorkEvent = {
    type: 'work',
    time,
    stream,
    hostWaits,
    kind,
    name,
    operator,
    stack,
    forwardStack,
    accesses,
  };
  if (firstPeer || secondPeer) event.peerContexts = [firstPeer, secondPeer].filter(Boolean);
  return event;
}

export function readEventRecord(fields: Fields, ids: Declarations): Events.EventRecordEvent {
  const time = fields.now();
  const event = fields.integer();
  return { type: 'event-record', time, event, scope: ids.queue(), stack: ids.stack() };
}

export function readEventWait(fields: Fields, ids: Declarations): Events.EventWaitEvent {
  const time = fields.now();
  const event = fields.integer() || null;
  return { type: 'event-wait', time, event, scope: ids.queue(), stack: ids.stack() };
}

export function readHostSync(fields: Fields, ids: Declarations): Events.HostSyncEvent {
  const time = fields.now();
  return { type: 'host-sync', time, scope: ids.scope(), call: ids.string(), stack: ids.stack() };
}

export function readDestroy(fields: Fields): Events.DestroyEvent {
  return { type: 'destroy', time: fields.now(), what: fields.oneOf(DESTROYED, 'object'), id: fields.integer() };
}

function readAction(fields: Fields, ids: Declarations): Events.GraphNodeAction {
  const does = fields.oneOf(ACTIONS, 'graph action');
  switch (does) {
    case 'work':
      return { does, ...readBody(fields, ids) };
    case 'alloc':
      return { does, address: fields.address(), size: fields.integer(), device: fields.device(), stack: ids.stack() };
    case 'free':
      return { does, address: fields.address(), stack: ids.stack() };
    default:
      return { does, event: fields.integer(), stack: ids.stack() };
  }
}

export function readGraphNode(fields: Fields, ids: Declarations): Events.GraphNodeEvent {
  return { type: 'graph-node', time: fields.now(), node: fields.integer(), action: readAction(fields, ids) };
}

export function readGraphExec(fields: Fields): Events.GraphExecEvent {
  const earlierThan = (step: number): number => {
    const distance = fields.upTo(step, 'graph edge');
    if (distance === 0) throw new DamagedRecord('a graph step follows itself');
    return step - distance;
  };
  return {
    type: 'graph-exec',
    time: fields.now(),
    exec: fields.integer(),
    steps: Array.from({ length: fields.count() }, (_, step) => ({
      node: fields.integer() || null,
      after: Array.from({ length: fields.count() }, () => earlierThan(step)),
    })),
  };
}

export function readGraphStep(fields: Fields): Events.GraphStepEvent {
  const time = fields.now();
  return { type: 'graph-step', time, exec: fields.integer(), step: fields.integer(), node: fields.integer() || null };
}

export function readGraphLaunch(fields: Fields, ids: Declarations): Events.GraphLaunchEvent {
  return { type: 'graph-launch', time: fields.now(), exec: fields.integer(), stream: ids.stream(), stack: ids.stack() };
}
