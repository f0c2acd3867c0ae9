// The parts of xplane.proto that are read.
import { type Long, messageTypes, type ProtobufFile, toName, toNumber, toUnsigned } from '../syntax/protobuf.ts';

interface XStat {
  metadataId: Long;
  value?: 'uint64Value' | 'int64Value' | 'strValue' | 'refValue';
  uint64Value: Long;
  int64Value: Long;
  strValue: string;
  refValue: Long;
}

interface NameEntry {
  key: Long;
  value: { name: string } | null;
}

const typeOf = messageTypes<{
  XSpace: { planes: Buffer[]; hostnames: string[] };
  XPlane: { name: string; lines: Buffer[]; eventMetadata: NameEntry[]; statMetadata: NameEntry[]; stats: XStat[] };
  XLine: { id: Long; name: string; timestampNs: Long; events: Buffer[] };
  XEvent: { metadataId: Long; offsetPs: Long; durationPs: Long; stats: XStat[] };
}>(`
  syntax = "proto2";
  message XSpace { repeated bytes planes = 1; repeated string hostnames = 4; }
  message XPlane {
    optional string name = 2;
    repeated bytes lines = 3;
    repeated NameEntry event_metadata = 4;
    repeated NameEntry stat_metadata = 5;
    repeated XStat stats = 6;
  }
  message NameEntry { optional int64 key = 1; optional Metadata value = 2; }
  message Metadata { optional string name = 2; }
  message XLine {
    optional int64 id = 1;
    optional string name = 2;
    optional int64 timestamp_ns = 3;
    repeated bytes events = 4;
  }
  message XEvent {
    optional int64 metadata_id = 1;
    optional int64 offset_ps = 2;
    optional int64 duration_ps = 3;
    repeated XStat stats = 4;
  }
  message XStat {
    optional int64 metadata_id = 1;
    oneof value { uint64 uint64_value = 3; int64 int64_value = 4; string str_value = 5; uint64 ref_value = 7; }
  }
`);
const [SPACE, PLANE, LINE, EVENT] = [typeOf('XSpace'), typeOf('XPlane'), typeOf('XLine'), typeOf('XEvent')];

export type Stats = Map<string, string | bigint>;

export interface Plane {
  name: string;
  lines: Buffer[];
  eventNames: Map<number, string>;
  statNames: Map<number, string>;
  stats: Stats;
}

export interface Line {
  id: bigint;
  name: string;
  startNs: bigint;
  events: Buffer[];
}

export interface Event {
  name: string;
  offsetPs: number;
  durationPs: number;
  stats: Stats;
}

export function readSpace(file: ProtobufFile): { planes: Plane[]; host: string | null } {
  const { planes, hostnames } = file.decode(SPACE);
  return { planes: planes.map((plane) => readPlane(file, plane)), host: hostnames.map(toName)[0] ?? null };
}

function readPlane(file: ProtobufFile, part: Buffer): Plane {
  const { name, lines, eventMetadata, statMetadata, stats } = file.decode(PLANE, part);
  const statNames = namesById(statMetadata);
  return { name, lines, eventNames: namesById(eventMetadata), statNames, stats: namedStats(stats, statNames) };
}

function namesById(entries: NameEntry[]): Map<number, string> {
  return new Map(entries.flatMap(({ key, value }) => (value?.name ? [[toNumber(key), toName(value.name)]] : [])));
}

export function readLine(file: ProtobufFile, part: Buffer): Line {
  const { id, name, timestampNs, events } = file.decode(LINE, part);
  return { id: toUnsigned(id), name, startNs: BigInt.asIntN(64, toUnsigned(timestampNs)), events };
}

export function readEvent(file: ProtobufFile, plane: Plane, part: Buffer): Event {
  const { metadataId, offsetPs, durationPs, stats } = file.decode(EVENT, part);
  return {
    name: plane.eventNames.get(toNumber(metadataId)) ?? '',
    offsetPs: toNumber(offsetPs),
    durationPs: toNumber(durationPs),
    stats: namedStats(stats, plane.statNames),
  };
}

function namedStats(stats: XStat[], statNames: Map<number, string>): Stats {
  const named: Stats = new Map();
  for (const stat of stats) {
    const [name, value] = [statNames.get(toNumber(stat.metadataId)), valueOf(stat, statNames)];
    if (name !== undefined && value !== undefined) named.set(name, value);
  }
  return named;
}

/** Integers and strings; a string may be given as a reference into the table of stat names. */
function valueOf(stat: XStat, statNames: Map<number, string>): string | bigint | undefined {
  const field = stat.value;
  if (field === 'strValue') return toName(stat.strValue);
  if (field === 'refValue') return statNames.get(toNumber(stat.refValue));
  return field && toUnsigned(stat[field]);
}
