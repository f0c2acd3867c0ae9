// The blocks and segments that a reduced copy keeps from tracks whose leaves it drops. They get tracks of their own.
import type { Connection } from '../database.ts';
import { globalId, idRange, localId, processOf, referenced } from '../ids.ts';
import { blockRow } from '../queries/blocks.ts';
import { overview } from '../queries/overview.ts';
import type { StoredTrace } from '../queries/stored-trace.ts';
import { KEPT, SPAN } from '../tiles/layout.ts';
import { Tables } from '../write/tables.ts';
import { TrackWriter } from '../write/track-writer.ts';
import { keptOoms } from './kept-ooms.ts';

export interface KeptSpan {
  id: number;
  content: 'blocks' | 'segments';
  owner: number;
  record: ArrayLike<number>;
}

export function blockSpans(trace: StoredTrace, ids: number[]): KeptSpan[] {
  return ids.flatMap((id) => {
    const row = blockRow(trace, id);
    if (!row) return [];
    const record = new Float64Array(SPAN.width);
    record[SPAN.start] = row.alloc_time;
    record[SPAN.end] = row.reusable_time ?? Infinity;
    record[SPAN.position] = row.position;
    record[SPAN.size] = row.size;
    record[SPAN.class] = row.class;
    record[SPAN.id] = localId(id);
    record[SPAN.free] = row.free_time ?? Infinity;
    return { id, content: 'blocks', owner: localId(trace.classes.get(referenced(id, row.class)).lane), record };
  });
}

/** The segments in place at each device's peaks and last out-of-memory errors. */
export function segmentSpans(trace: StoredTrace): KeptSpan[] {
  const { devices, ooms } = overview(trace);
  const spans: KeptSpan[] = [];
  for (const { process, device, peaks } of devices) {
    const failures = keptOoms(ooms, { process, device });
    const times = [...Object.values(peaks), ...failures].flatMap((at) =>
      at ? at.time - trace.clock(process).offset : [],
    );
    const covers = (start: number, end: number) => times.some((time) => start <= time && time < end);
    const roots = trace.tiles.roots(process, 'segments', device);
    for (const leaf of trace.tiles.leaves(roots, ({ start, end }) => covers(start, end))) {
      const records = trace.tiles.read(leaf);
      for (let i = 0; i < records.length; i += SPAN.width) {
        if (!covers(records[i + SPAN.start]!, records[i + SPAN.end]!)) continue;
        const id = globalId(process, records[i + SPAN.id]!);
        spans.push({ id, content: 'segments', owner: device, record: records.subarray(i, i + SPAN.width) });
      }
    }
  }
  return spans;
}

export function writeKeptSpans(db: Connection, spans: KeptSpan[]): void {
  const tables = new Tables(db);
  const lastTrack = db
    .prepare<number[], number | null>('SELECT max(id) FROM main._track WHERE id BETWEEN ? AND ?')
    .pluck();
  const inTimeOrder = spans.toSorted((a, b) => a.id - b.id);
  for (const group of Map.groupBy(
    inTimeOrder,
    ({ id, content, owner }) => `${processOf(id)} ${content} ${owner}`,
  ).values()) {
    const { id, content, owner } = group[0]!;
    const [first, last] = idRange(processOf(id));
    const track = new TrackWriter(tables, {
      id: (lastTrack.get(first, last) ?? first) + 1,
      content,
      owner,
      scale: KEPT,
    });
    for (const { record } of group) {
      const at = track.append();
      track.leaf.data.set(record, at);
    }
    track.save();
    tables.flush();
  }
}
