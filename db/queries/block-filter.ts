import { globalId } from '../ids.ts';
import type { BlockTest } from '../tiles/summaries.ts';
import type { BlockClass, StoredTrace } from './stored-trace.ts';
import type { BlockFilter } from './trace-source.ts';

/** A test of a process's blocks by local class id and size; undefined when the filter lets all pass. */
export function blockTest(trace: StoredTrace, process: number, filter: BlockFilter = {}): BlockTest | undefined {
  const { registrations, streams } = filter;
  const minSize = filter.minSize ?? 0;
  const maxSize = filter.maxSize ?? Infinity;
  const text = filter.stackText?.toLowerCase() ?? '';
  if (minSize <= 0 && maxSize === Infinity && !registrations && !streams && !text) return undefined;

  const mentions = (value: string | null) => value?.toLowerCase().includes(text) ?? false;
  const matches = ({ registration, stream, label, allocStack }: BlockClass) =>
    (!registrations || registrations.includes(registration)) &&
    (!streams || (stream !== null && streams.includes(stream))) &&
    (!text ||
      mentions(label) ||
      trace.stacks
        .stack(allocStack)
        .some((frame) => mentions(`${frame.file}:${frame.line ?? ''}`) || mentions(frame.function)));
  const verdicts: boolean[] = [];
  return (blockClass, size) =>
    size >= minSize &&
    size <= maxSize &&
    (verdicts[blockClass] ??= matches(trace.classes.get(globalId(process, blockClass))));
}
