// Finds blocks, operations, ranges and activities. A new search reads the whole trace; going through its matches does not.
import { ACTIVITY_TRACK, idRange, localId, processOf, referenced } from '../ids.ts';
import { MARK, SPAN, type Records } from '../tiles/layout.ts';
import { laneFilter } from './block-filter.ts';
import { pixelTime } from './idle.ts';
import { findsName, LINE_NUMBER, readSearchText, type SearchText } from './search-text.ts';
import { perTrace, type StoredLane, type StoredTrace } from './stored-trace.ts';
import type { BlockFilter, DrawnWindow, Match, SearchRequest, SearchResult } from './trace-source.ts';

/** The matches of one kind in one place, in columns and in no order, since there may be millions. */
interface Found {
  type: Match['type'];
  lane?: number;
  times: number[];
  match(index: number): Match;
}

function inLane(
  trace: StoredTrace,
  lane: StoredLane,
  type: 'block' | 'operation',
  keeps: (records: Records, at: number) => boolean,
): Found {
  const { offset } = trace.clock(lane.process);
  const [content, layout] = type === 'block' ? (['blocks', SPAN] as const) : (['operations', MARK] as const);
  const [times, ids]: [number[], number[]] = [[], []];
  for (const leaf of trace.tiles.leaves(trace.tiles.roots(lane.process, content, localId(lane.id)), () => true)) {
    const records = trace.tiles.readOnce(leaf);
    for (let at = 0; at < records.length; at += layout.width) {
      if (!keeps(records, at)) continue;
      times.push(records[at]! + offset);
      ids.push(records[at + layout.id]!);
    }
  }
  const match = (index: number) => ({ type, time: times[index]!, id: referenced(lane.id, ids[index]!), lane: lane.id });
  return { type, lane: lane.id, times, match };
}

function findBlocks(trace: StoredTrace, lane: StoredLane, filter: BlockFilter): Found[] {
  const { accepts, rejectsAll } = laneFilter(trace, lane, filter);
  const keeps = (spans: Records, at: number) => accepts?.(spans[at + SPAN.class]!, spans[at + SPAN.size]!) ?? true;
  return rejectsAll ? [] : [inLane(trace, lane, 'block', keeps)];
}

function findOperations(trace: StoredTrace, lanes: StoredLane[], text: SearchText): Found[] {
  // Without a line number, a file's name would find nearly every call.
  const namesLine = text.words.some((word) => LINE_NUMBER.test(word));
  function placeOf(stack: number | null): string {
    const site = trace.stacks.site(stack ?? 0);
    return site ? `${site.function} ${site.file}:${site.line}` : '';
  }
  const calls = trace.driver
    .all<{ id: number; stream: number | null; stack: number | null; name: string }>(
      `SELECT id, stream, stack, concat_ws(' ', operator, name) AS name FROM _call WHERE id BETWEEN ? AND ?`,
      ...idRange(lanes[0]!.process),
    )
    .filter(({ id, stack, name }) => findsName(text, namesLine ? `${name} ${placeOf(referenced(id, stack))}` : name));
  const ids = new Set(calls.map(({ id }) => localId(id)));
  const streams = new Set(calls.map(({ id, stream }) => referenced(id, stream)));
  return lanes
    .filter(({ stream }) => streams.has(stream))
    .map((lane) => inLane(trace, lane, 'operation', (marks, at) => ids.has(marks[at + MARK.call]!)));
}

function findRanges(trace: StoredTrace, table: string, track: string, text: SearchText): Found {
  const names = trace.driver
    .all<{ name: string }>(`SELECT DISTINCT name FROM ${table}`)
    .flatMap(({ name }) => (findsName(text, name) ? name : []));
  const rows = trace.driver.all<{ id: number; start: number; end: number; track: number | null }>(
    `SELECT id, start_time AS start, end_time AS "end", ${track} AS track FROM ${table}
     WHERE name IN (SELECT value FROM json_each(?))`,
    JSON.stringify(names),
  );
  const times = rows.map(({ id, start }) => start + trace.clock(processOf(id)).offset);
  function match(index: number): Match {
    const [{ id, start, end, track }, time] = [rows[index]!, times[index]!];
    return { type: 'range', time, end: time + end - start, process: processOf(id), track };
  }
  return { type: 'range', times, match };
}

const lastSearch = perTrace((): { key?: string; found?: Found[] } => ({}));

function find(trace: StoredTrace, filter: BlockFilter): Found[] {
  const [last, key] = [lastSearch(trace), JSON.stringify(filter)];
  if (last.key !== key) Object.assign(last, { key, found: undefined });
  const [text, lanes] = [readSearchText(filter.stackText), [...trace.lanes.values()]];
  return (last.found ??= [
    ...lanes.flatMap((lane) => findBlocks(trace, lane, filter)),
    ...[...Map.groupBy(lanes, ({ process }) => process).values()].flatMap((own) => findOperations(trace, own, text)),
    findRanges(trace, '_range', 'NULL', text),
    findRanges(trace, '_activity', ACTIVITY_TRACK, text),
  ]);
}

function nearestBeyond(found: Found[], time: number, direction: 1 | -1): Match | undefined {
  let best: { among: Found; index: number } | undefined;
  let least = Infinity;
  for (const among of found) {
    among.times.forEach((at, index) => {
      if (at * direction > time * direction && at * direction < least)
        [least, best] = [at * direction, { among, index }];
    });
  }
  return best?.among.match(best.index);
}

export function search(trace: StoredTrace, { filter, beyond }: SearchRequest): SearchResult {
  const found = find(trace, filter);
  const counts = { block: 0, operation: 0, range: 0 };
  for (const { type, times } of found) counts[type] += times.length;
  if (!beyond) return { counts, next: null };
  const { time, direction } = beyond;
  const match = nearestBeyond(found, time, direction) ?? nearestBeyond(found, -direction * Infinity, direction);
  if (!match) return { counts, next: null };
  let ordinal = 1;
  for (const { times } of found) for (const at of times) if (at < match.time) ordinal++;
  return { counts, next: { match, ordinal } };
}

export function matchTimes(trace: StoredTrace, request: DrawnWindow & { lane: number; filter: BlockFilter }): number[] {
  const { times = [] } =
    find(trace, request.filter).find(({ type, lane }) => type === 'operation' && lane === request.lane) ?? {};
  const pixel = pixelTime(trace, request);
  const shown: number[] = [];
  for (const time of times) {
    if (time >= request.from && time <= request.to && time >= (shown.at(-1) ?? -Infinity) + pixel) shown.push(time);
  }
  return shown;
}
