// The parts of xplane.proto that are read, by their field numbers.
import type { Extent, Protobuf } from '../syntax/protobuf.ts';

export type Stats = Map<string, string | bigint>;

export interface Plane {
  name: string;
  lines: Extent[];
  eventNames: Map<number, string>;
  statNames: Map<number, string>;
  stats: Stats;
}

export interface Line {
  id: bigint;
  startNs: bigint;
  events: Extent[];
}

export interface Event {
  name: string;
  offsetPs: number;
  durationPs: number;
  stats: Extent[];
}

export function readSpace(proto: Protobuf): { planes: Plane[]; host: string | null } {
  const planes: Plane[] = [];
  let host: string | null = null;
  proto.fields(proto.whole, (field) => {
    if (field === 1) planes.push(readPlane(proto, proto.message()));
    else if (field === 4) host ??= proto.string();
  });
  return { planes, host };
}

function readPlane(proto: Protobuf, extent: Extent): Plane {
  const plane: Plane = { name: '', lines: [], eventNames: new Map(), statNames: new Map(), stats: new Map() };
  const stats: Extent[] = [];
  proto.fields(extent, (field) => {
    if (field === 2) plane.name = proto.string();
    else if (field === 3) plane.lines.push(proto.message());
    else if (field === 4) readName(proto, proto.message(), plane.eventNames);
    else if (field === 5) readName(proto, proto.message(), plane.statNames);
    else if (field === 6) stats.push(proto.message());
  });
  plane.stats = readStats(proto, plane, stats);
  return plane;
}

/** One entry of a map from ids to metadata. */
function readName(proto: Protobuf, entry: Extent, names: Map<number, string>): void {
  const metadata = proto.field(entry, 2, () => proto.message());
  const name = metadata && proto.field(metadata, 2, () => proto.string());
  if (name) names.set(proto.field(entry, 1, () => proto.int()) ?? 0, name);
}

export function readLine(proto: Protobuf, extent: Extent): Line {
  const line: Line = { id: 0n, startNs: 0n, events: [] };
  proto.fields(extent, (field) => {
    if (field === 1) line.id = proto.uint64();
    else if (field === 3) line.startNs = BigInt.asIntN(64, proto.uint64());
    else if (field === 4) line.events.push(proto.message());
  });
  return line;
}

export function readEvent(proto: Protobuf, plane: Plane, extent: Extent): Event {
  const event: Event = { name: plane.eventNames.get(0) ?? '', offsetPs: 0, durationPs: 0, stats: [] };
  proto.fields(extent, (field) => {
    if (field === 1) event.name = plane.eventNames.get(proto.int()) ?? '';
    else if (field === 2) event.offsetPs = proto.int();
    else if (field === 3) event.durationPs = proto.int();
    else if (field === 4) event.stats.push(proto.message());
  });
  return event;
}

/** Integers and strings; a string may be given as a reference into the table of stat names. */
export function readStats(proto: Protobuf, { statNames }: Plane, extents: Extent[]): Stats {
  const stats: Stats = new Map();
  for (const extent of extents) {
    let id = 0;
    let value: string | bigint | undefined;
    proto.fields(extent, (field) => {
      if (field === 1) id = proto.int();
      else if (field === 3 || field === 4) value = proto.uint64();
      else if (field === 5) value = proto.string();
      else if (field === 7) value = statNames.get(proto.int());
    });
    const name = statNames.get(id);
    if (name !== undefined && value !== undefined) stats.set(name, value);
  }
  return stats;
}
