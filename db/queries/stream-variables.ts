// The names that the program's source gives its streams, read as they are for a fix.
import { startsBackwardPass } from '../../analysis/blame.ts';
import type { Frame } from '../../analysis/events.ts';
import { streamName } from '../../analysis/findings/source-names.ts';
import { processOf, referenced } from '../ids.ts';
import { findings } from './findings.ts';
import { overview } from './overview.ts';
import { perTrace } from './stored-trace.ts';
import type { Stack, StackFrame } from './trace-source.ts';

const CALLS_TRIED = 8;
/** A collective runs on a stream of its library's, whichever one the code has made current. */
const COLLECTIVE = /^c10d::/;

/** A recording that still grows has no source yet. */
export const streamVariables = perTrace((trace): Record<number, string> => {
  const { driver, stacks } = trace;
  if (overview(trace).growing) return {};
  // A frame's statement is parsed once for each object, and ranks run the same lines.
  const alike = new Map<string, Frame>();
  const shared = (frame: StackFrame): Frame => {
    const key = `${frame.file}:${frame.line}:${frame.function}:${frame.source}`;
    return alike.get(key) ?? alike.set(key, frame).get(key)!;
  };
  const nameAt = (stream: number, stack: Stack, site: StackFrame | null) => {
    // Autograd chooses the streams of a backward pass, whichever is current around it. A hook may choose its own.
    const backward = stack.findIndex(startsBackwardPass);
    const frames = stack.slice(0, backward < 0 ? undefined : backward).map(shared);
    if (!site || !frames.includes(shared(site))) return undefined;
    const catalog = {
      frames: () => frames,
      site: () => shared(site),
      sourceLine: (file: string, line: number) => stacks.sourceLine(file, line, processOf(stream)),
    };
    return streamName(catalog, 0)?.name;
  };

  const made = new Set(
    driver.all<{ id: number }>(`SELECT id FROM _stream WHERE flavor <> 'legacy'`).map(({ id }) => id),
  );
  const names: Record<number, string | undefined> = {};
  for (const { streamId, operation, stack, site } of findings(trace).flatMap(({ earlier, later }) => [
    earlier,
    later,
  ])) {
    if (streamId !== null && made.has(streamId) && !COLLECTIVE.test(operation))
      names[streamId] ??= nameAt(streamId, stack, site);
  }
  // cuDNN clears memory on streams of its own.
  const calls = driver.all<{ id: number; stream: number; stack: number; operator: string }>(
    `SELECT id, stream, stack, ifnull(operator, '') AS operator FROM _call
     WHERE kind IN ('kernel', 'copy') AND stream NOTNULL AND stack NOTNULL ORDER BY forward_stack NOTNULL, id`,
  );
  for (const [stream, own] of Map.groupBy(calls, ({ id, stream }) => referenced(id, stream))) {
    if (!made.has(stream)) continue;
    const tried = new Set(
      own.filter(({ operator }) => !COLLECTIVE.test(operator)).map(({ id, stack }) => referenced(id, stack)),
    );
    for (const id of [...tried].slice(0, CALLS_TRIED))
      names[stream] ??= nameAt(stream, stacks.stack(id), stacks.site(id));
  }
  return Object.fromEntries(Object.entries(names).flatMap(([id, name]) => (name ? [[id, name]] : [])));
});
