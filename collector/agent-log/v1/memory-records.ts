// Records about memory. Here and in the other readers, properties are listed in the order of their bytes.
import { REGISTRATIONS } from '../../../analysis/events.ts';
import type * as Events from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import { DamagedRecord, type Fields } from '../fields.ts';

const RELEASE_METHODS = ['free', 'free-async', 'free-host', 'unregister', 'unmap', 'ipc-close'] as const;

export function readAcquire(fields: Fields, ids: Declarations): Events.AcquireEvent {
  const event: Events.AcquireEvent = {
    type: 'acquire',
    time: fields.now(),
    address: fields.address(),
    size: fields.integer(),
    device: fields.device(),
    registration: fields.oneOf(REGISTRATIONS, 'registration'),
    call: ids.string(),
    stream: ids.optionalStream(),
    stack: ids.stack(),
  };
  const owner = ids.string() || ids.inlinedPoolOn(event.stack);
  if (owner) event.opaqueOwner = owner;
  if (fields.flag()) event.preexisting = true;
  return event;
}

export function readRelease(fields: Fields, ids: Declarations): Events.ReleaseEvent {
  return {
    type: 'release',
    time: fields.now(),
    address: fields.address(),
    size: fields.size(),
    method: fields.oneOf(RELEASE_METHODS, 'release method'),
    call: ids.string(),
    error: ids.string() || null,
    context: fields.integer(),
    stream: ids.optionalStream(),
    stack: ids.stack(),
  };
}

export function readSegmentAdd(fields: Fields, ids: Declarations): Events.SegmentAddEvent {
  const event: Events.SegmentAddEvent = {
    type: 'segment-add',
    time: fields.now(),
    address: fields.address(),
    size: fields.integer(),
    device: fields.device(),
    pool: ids.pool(),
    stream: ids.optionalStream(),
    registration: fields.flag() ? 'virtual' : null,
    stack: ids.stack(),
  };
  if (fields.flag()) event.preexisting = true;
  return event;
}

export function readSegmentRemove(fields: Fields, ids: Declarations): Events.SegmentRemoveEvent {
  return {
    type: 'segment-remove',
    time: fields.now(),
    address: fields.address(),
    size: fields.integer(),
    device: fields.device(),
    stack: ids.stack(),
  };
}

export function readAlloc(fields: Fields, ids: Declarations): Events.AllocEvent {
  const event: Events.AllocEvent = {
    type: 'alloc',
    time: fields.now(),
    address: fields.address(),
    requestedSize: fields.size(),
    size: fields.size(),
    device: fields.device(),
    pool: ids.pool(),
    stream: ids.optionalStream(),
    stack: ids.stack(),
  };
  if (event.requestedSize === null && event.size === null) throw new DamagedRecord('a block has no size');
  if (fields.flag()) event.preexisting = true;
  return event;
}

export function readFree(fields: Fields, ids: Declarations): Events.FreeEvent {
  return {
    type: 'free',
    time: fields.now(),
    address: fields.address(),
    device: fields.device(),
    reusable: fields.flag(),
    stack: ids.stack(),
  };
}

export function readReusable(fields: Fields): Events.ReusableEvent {
  return { type: 'reusable', time: fields.now(), address: fields.address(), device: fields.device() };
}

export function readRecordStream(fields: Fields, ids: Declarations): Events.RecordStreamEvent {
  return {
    type: 'record-stream',
    time: fields.now(),
    address: fields.address(),
    device: fields.device(),
    stream: ids.stream(),
    stack: ids.stack(),
  };
}

export function readOom(fields: Fields, ids: Declarations): Events.OomEvent {
  return {
    type: 'oom',
    time: fields.now(),
    device: fields.device(),
    size: fields.request(),
    deviceFreeBytes: fields.size(),
    pool: ids.optionalPool(),
    stream: ids.optionalStream(),
    stack: ids.stack(),
  };
}
