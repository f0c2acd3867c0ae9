// Going from one training step to the next.
import type { TimeWindow } from '../../db/queries/trace-source.ts';
import type { Trace } from './context.ts';
import { isZoomed, resolveInstant, type WorkspaceState } from './store.ts';
import { zoomRange } from './time-window.ts';
import type { Go } from './turns.ts';

/** A little of its neighbours shows beside a step. */
const STEP_ZOOM = 0.92;

const STEP_RANGE = /^(?:profiler)?step[\s#:_-]*\d*$/i;
/** Steps are among the longest ranges, which are listed first. */
const RANGE_PIXELS = 2048;

/** Explain counts steps only where it can judge growth over them. A trace may mark its own, however few or bare. */
async function findSteps({ source, insights, overview }: Trace, process: number): Promise<TimeWindow[]> {
  const counted = await insights.steps(process);
  if (counted.length > 0) return counted;
  const ranges = await source.ranges({ process, from: 0, to: overview.duration, pixels: RANGE_PIXELS });
  const marked: TimeWindow[] = [];
  for (const { name, from, to } of ranges)
    if (STEP_RANGE.test(name) && from >= (marked.at(-1)?.to ?? 0)) marked.push({ from, to });
  return marked;
}

/** Those of the chosen device's process. */
export async function loadSteps(trace: Trace): Promise<TimeWindow[]> {
  const { overview, store } = trace;
  const { device, steps } = store.getState();
  if (!device || overview.growing) return [];
  const found = steps[device.process] ?? (await findSteps(trace, device.process));
  if (!steps[device.process]) store.setState((state) => ({ steps: { ...state.steps, [device.process]: found } }));
  return found;
}

export function showStep({ axis, setView }: WorkspaceState, step: TimeWindow): void {
  setView(zoomRange(axis.positionsOf(step), STEP_ZOOM));
}

/** From the step in the middle of the screen. With everything in view, it starts at the first or the last. */
export async function findStep(trace: Trace, direction: 1 | -1): Promise<Go | undefined> {
  const state = trace.store.getState();
  const steps = await loadSteps(trace);
  const middle = isZoomed(state) ? state.axis.timeAt((state.view.from + state.view.to) / 2) : direction * -Infinity;
  const step = direction > 0 ? steps.find(({ from }) => from > middle) : steps.findLast(({ to }) => to < middle);
  if (!step || !state.device) return undefined;
  // The Memory tab follows, at the step's own peak.
  const { time } = await trace.source.highestLevels({ ...state.device, from: step.from + 1, to: step.to });
  return () => {
    showStep(trace.store.getState(), step);
    state.setInstant(time === resolveInstant(trace.overview, state.device, null) ? null : time);
  };
}
