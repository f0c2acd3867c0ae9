import type { Annotation } from './layout.ts';

export interface Span {
  name: string;
  startUs: number;
  endUs: number;
}

/** Pairs each end with the latest open start of its name, in order of ending. One still open ends at infinity. */
export function annotationSpans(annotations: Annotation[]): Span[] {
  const open = new Map<string, number[]>();
  const spans: Span[] = [];
  for (const { name, starts, timeUs } of annotations) {
    const startTimes = open.get(name) ?? [];
    open.set(name, startTimes);
    if (starts) startTimes.push(timeUs);
    else if (startTimes.length > 0) spans.push({ name, startUs: startTimes.pop()!, endUs: timeUs });
  }
  for (const [name, startTimes] of open) {
    for (const startUs of startTimes) spans.push({ name, startUs, endUs: Infinity });
  }
  return spans.filter(({ startUs, endUs }) => startUs <= endUs).sort((a, b) => a.endUs - b.endUs || 0);
}
