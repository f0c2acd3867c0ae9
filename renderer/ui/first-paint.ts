const MARK = 'memlane:first-paint';

/** Notes, for benchmarks, when the open trace is first on screen. */
export function markFirstPaint(): void {
  if (performance.getEntriesByName(MARK).length === 0) performance.mark(MARK);
}

export const forgetFirstPaint = (): void => performance.clearMarks(MARK);
