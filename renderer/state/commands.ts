// What keys, menus and toolbar buttons do.
import { flushSync } from 'react-dom';
import type { Overview } from '../../db/queries/trace-source.ts';
import type { Command } from '../host.ts';
import { openQuestions } from '../unseen/entries.ts';
import type { Trace } from './context.ts';
import { sameDevice } from './devices.ts';
import { findStep } from './steps.ts';
import { NO_POINTER, resolveInstant, type WorkspaceState } from './store.ts';
import type { TabId } from './tabs.ts';
import { FEWEST_BYTES, PAN_STEP, panRange, spanOf, ZOOM_STEP, zoomRange } from './time-window.ts';
import type { Go } from './turns.ts';

export type Action =
  | Command
  | 'pan-left'
  | 'pan-right'
  | 'bytes-in'
  | 'bytes-out'
  | 'instant-earlier'
  | 'instant-later'
  | 'previous-step'
  | 'next-step'
  | 'toggle-idle'
  | 'clear-selection';

const INSTANT_STEP = 0.01;

export const FILTER_INPUT_ID = 'stack-filter';

/** Zooms a lane vertically about a point, given as a share of its height from the bottom. */
export function zoomBytes({ overview, store }: Trace, lane: number, factor: number, up = 0.5): void {
  const { laneBytes, setLaneBytes } = store.getState();
  const whole = { from: 0, to: overview.lanes.find(({ id }) => id === lane)?.heightBytes ?? 0 };
  setLaneBytes(lane, zoomRange(laneBytes[lane] ?? whole, factor, up, FEWEST_BYTES));
}

export function panBytes({ store }: Trace, lane: number, share: number): void {
  const { laneBytes, setLaneBytes } = store.getState();
  if (laneBytes[lane]) setLaneBytes(lane, panRange(laneBytes[lane], share));
}

/** Where a zoom leaves the screen still, as a share of its width: at the pointer, or else at the instant. */
export function zoomAnchor(overview: Overview, { pointer, axis, view, tab, device, instant }: WorkspaceState): number {
  const across = (axis.positionOf(resolveInstant(overview, device, instant)) - view.from) / spanOf(view);
  return pointer.across ?? (tab !== 'findings' && across >= 0 && across <= 1 ? across : 0.5);
}

async function zoomToSelection({ source, overview, findings, store }: Trace): Promise<Go | undefined> {
  const { selection, finding, zoomToBlock, showAround, chooseFinding } = store.getState();
  if (selection?.type === 'block') {
    const block = await source.block(selection.id);
    return block ? () => zoomToBlock(block) : undefined;
  }
  if (selection) {
    const operation = await source.operation(selection.id);
    if (!operation) return undefined;
    const { process, stream } = operation;
    const lane = overview.lanes.find((one) => one.process === process && one.stream === stream && one.operations > 0);
    return () => {
      showAround([operation.time, operation.waitsFor?.time]);
      if (lane) store.setState({ reveal: { lane: lane.id } });
    };
  }
  const chosen = findings.find(({ id }) => id === finding);
  return chosen && (() => chooseFinding(chosen));
}

function nudgeInstant({ overview, store }: Trace, direction: 1 | -1): void {
  const { view, axis, device, instant, setInstant } = store.getState();
  const step = Math.max(spanOf(view) * INSTANT_STEP, 1) * direction;
  const moved = axis.positionOf(resolveInstant(overview, device, instant)) + step;
  setInstant(Math.min(axis.timeAt(Math.min(Math.max(moved, view.from), view.to)), overview.duration));
  store.setState({ pointer: NO_POINTER });
}

function goToPeak({ overview, store }: Trace): void {
  const { device, setInstant, bringIntoView } = store.getState();
  setInstant(null);
  bringIntoView(resolveInstant(overview, device, null));
  store.setState({ pointer: NO_POINTER });
}

/** Explain shows one device, so it has to be one that ran out of memory. */
export function explainFailure({ overview: { ooms }, store }: Trace): void {
  const { device, setInstant, showTab } = store.getState();
  const ofPools = ooms.filter((oom) => oom.fromPool);
  const failures = ofPools.length > 0 ? ofPools : ooms;
  if (!failures.some((oom) => device && sameDevice(oom, device))) setInstant(null, failures[0]);
  showTab('explain');
}

function clearSelection({ store }: Trace): void {
  const { selection, select, chooseCallSite } = store.getState();
  if (selection) select(null);
  else chooseCallSite(null);
}

/** The box has the focus before the next key comes, which would otherwise be taken for a command. */
function startSearch({ store }: Trace): void {
  const input = () => document.getElementById(FILTER_INPUT_ID);
  if (!input()) flushSync(() => store.getState().showTab('memory'));
  input()?.focus();
}

function stepFinding({ findings, ledger, store }: Trace, step: number): void {
  const state = store.getState();
  const stops = [
    ...findings.map((each) => ({ here: each.id === state.finding, go: () => state.chooseFinding(each) })),
    ...openQuestions(ledger).map((each) => ({
      here: each.id === state.question,
      go: () => state.chooseQuestion(each),
    })),
  ];
  const current = stops.findIndex(({ here }) => here);
  stops.at(current < 0 ? 0 : (current + step) % stops.length)?.go();
  state.showTab('findings');
}

export function runAction(trace: Trace, action: Action): void {
  const { overview, store } = trace;
  const state = store.getState();
  const { view, pointer } = state;
  const afterOthers = (go: Go) => void state.inTurn(() => go);
  switch (action) {
    case 'zoom-in':
    case 'zoom-out':
      return state.setView(
        zoomRange(view, action === 'zoom-in' ? ZOOM_STEP : 1 / ZOOM_STEP, zoomAnchor(overview, state)),
      );
    case 'pan-left':
    case 'pan-right':
      return state.setView(panRange(view, action === 'pan-left' ? -PAN_STEP : PAN_STEP));
    case 'bytes-in':
    case 'bytes-out':
      if (pointer.lane !== null) zoomBytes(trace, pointer.lane, action === 'bytes-in' ? 2 : 0.5, pointer.up);
      return;
    case 'zoom-fit':
      return state.showAll();
    case 'zoom-selection':
      return void state.inTurn(() => zoomToSelection(trace));
    case 'instant-earlier':
    case 'instant-later':
      return afterOthers(() => nudgeInstant(trace, action === 'instant-later' ? 1 : -1));
    case 'go-to-peak':
      return afterOthers(() => goToPeak(trace));
    case 'previous-step':
    case 'next-step':
      return void state.inTurn(() => findStep(trace, action === 'next-step' ? 1 : -1));
    case 'toggle-idle':
      return state.setFoldIdle(!state.foldIdle);
    case 'next-finding':
    case 'previous-finding':
      return stepFinding(trace, action === 'next-finding' ? 1 : -1);
    case 'find':
      return startSearch(trace);
    case 'clear-selection':
      return afterOthers(() => clearSelection(trace));
    case 'show-keys':
      return store.setState({ showingKeys: true });
    default:
      return state.showTab(action.slice('show-'.length) as TabId);
  }
}
