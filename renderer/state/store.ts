// What the user is looking at, shared by all views of one workspace.
import { createStore, type StoreApi } from 'zustand';
import type { Stacking } from '../../db/queries/insights/insights.ts';
import { PLAIN_AXIS, TimeAxis } from '../../db/queries/time-axis.ts';
import type {
  BlockFilter,
  BlockSpan,
  DeviceRef,
  FindingView,
  Fold,
  Overview,
  TimeWindow,
  UnseenView,
} from '../../db/queries/trace-source.ts';
import { findDevice, hasBlocks, hasHistory, hasTimeline, isQuickToRead, mainDevice, peakOf } from './devices.ts';
import { showsTimeline, type TabId } from './tabs.ts';
import { clampRange, FEWEST_BYTES, spanOf, wholeTrace, windowAround, type ByteRange } from './time-window.ts';
import { Turns, type Move } from './turns.ts';

export type Colouring = 'registration' | 'pool' | 'stack' | 'age';
export type MemoryView = 'flame' | 'addresses' | 'blocks';
export type Selection = { type: 'block' | 'operation'; id: number };

/** A frame of the flame graph, a line, or some stacks that another tab chose. `memory/call-site.ts` finds its blocks. */
export interface CallSite {
  key: string;
  name: string;
  /** Those of its stacks that have been met so far. */
  stacks: number[];
}

export interface WorkspaceState {
  tab: TabId;
  memoryView: MemoryView;
  foldIdle: boolean;
  axis: TimeAxis;
  /** As positions on the axis: all of it, and the part on screen. */
  limits: TimeWindow;
  view: TimeWindow;
  /** The times on screen. */
  window: TimeWindow;
  stacking: Stacking | null;
  /** By process, once they have been asked for. */
  steps: Record<number, TimeWindow[] | undefined>;
  /** By row key: groups that the user has opened or folded, and lanes made tall. */
  toggled: Record<string, boolean | undefined>;
  /** By row key, where the user has overruled the default. */
  hidden: Record<string, boolean | undefined>;
  /** The keys of the rows that stay at the top. */
  pinned: string[];
  device: DeviceRef | null;
  /** The moment that the memory views show; null stands for the device's peak. */
  instant: number | null;
  selection: Selection | null;
  /** The Findings tab shows one of these two. */
  finding: number | null;
  question: number | null;
  callSite: CallSite | null;
  /** The visible bytes of each lane that is zoomed in vertically. */
  laneBytes: Record<number, ByteRange | undefined>;
  /** A request to scroll a lane, or a process's row, into sight. Each request is a new object. */
  reveal: { lane: number } | { process: number; row: string } | null;
  /** Where zoom keys act: a share of the window's width, and a share of a lane's height from its bottom. */
  pointer: { across: number | null; lane: number | null; up: number };
  showingKeys: boolean;
  filter: BlockFilter;
  /** The match that the search last went to, and the filter that found it. */
  match: { filter: BlockFilter; time: number; ordinal: number } | null;
  colouring: Colouring;
  foldLibraries: boolean;

  showTab(tab: TabId): void;
  setView(view: TimeWindow): void;
  setWindow(window: TimeWindow): void;
  /** All of the time, and all addresses. */
  showAll(): void;
  /** Shows some moments in the middle half of the screen. */
  showAround(moments: (number | null | undefined)[]): void;
  /** Pans to a moment, if it is out of sight. */
  bringIntoView(time: number): void;
  setFoldIdle(on: boolean): void;
  setInstant(instant: number | null, device?: DeviceRef): void;
  setLaneBytes(lane: number, bytes: ByteRange | null): void;
  /** Brings a rectangle of a lane into sight, large enough to see. */
  revealBytes(lane: number, bytes: { offset: number; size: number }): void;
  zoomToBlock(block: BlockSpan): void;
  /** Opens the memory views at a moment. */
  showMemoryAt(instant: number | null, device: DeviceRef): void;
  select(selection: Selection | null): void;
  chooseCallSite(callSite: CallSite | null, selection?: Selection): void;
  chooseFinding(finding: FindingView): void;
  chooseQuestion(question: UnseenView): void;
  setFilter(change: BlockFilter): void;
  /** For a move that waits for a query, or that starts from where such a move leads. */
  inTurn(move: Move): Promise<void>;
  /** Takes in a recording that has grown. */
  follow(overview: Overview, findings: FindingView[], folds?: Fold[]): void;
}

export const NO_POINTER: WorkspaceState['pointer'] = { across: null, lane: null, up: 0.5 };

export type WorkspaceStore = StoreApi<WorkspaceState>;

const refOf = (device: DeviceRef | undefined): DeviceRef | null =>
  device ? { process: device.process, device: device.device } : null;

function firstTab(overview: Overview, hasFindings: boolean): TabId {
  if (overview.growing) return 'timeline';
  // A sanitizer's output has a verdict, and no memory to show.
  if (hasFindings || overview.devices.length === 0) return 'findings';
  if (hasTimeline(overview)) return 'timeline';
  return hasBlocks(overview) ? 'memory' : 'explain';
}

export const isZoomed = ({ view, limits }: WorkspaceState): boolean => spanOf(view) < spanOf(limits);

/** The moment that `instant` stands for. */
export function resolveInstant(overview: Overview, device: DeviceRef | null, instant: number | null): number {
  const view = device && findDevice(overview, device);
  return instant ?? (view && hasTimeline(overview) ? peakOf(view)?.time : null) ?? overview.duration;
}

const firstStacking = (overview: Overview): Stacking | null =>
  hasHistory(overview) && isQuickToRead(overview) && overview.processes.some(({ sees }) => sees.stacks) ? 'site' : null;

export function createWorkspaceStore(
  overview: Overview,
  findings: FindingView[],
  questions: UnseenView[] = [],
  folds: Fold[] = [],
) {
  let { lanes, duration, growing } = overview;
  /** Without a window, all of the trace is in view. */
  function onAxis(foldIdle: boolean, window?: TimeWindow) {
    const axis = foldIdle && folds.length > 0 ? new TimeAxis(folds) : PLAIN_AXIS;
    const limits = wholeTrace(axis.positionOf(duration));
    const view = window ? clampRange(axis.positionsOf(window), limits) : limits;
    return { foldIdle, axis, limits, view, window: axis.timesAt(view) };
  }
  const heightOf = (lane: number) => lanes.find(({ id }) => id === lane)?.heightBytes ?? 0;
  let deviceChosen = false;
  const turns = new Turns();
  /** The Findings tab zoomed by itself, so the other tabs start from the whole trace. */
  let zoomedUnasked = false;
  function zoomToFinding({ earlier, later }: FindingView) {
    const { showAround, revealBytes } = store.getState();
    store.setState({ laneBytes: {} });
    showAround([earlier.time, later.time]);
    const tenants = [later.block, earlier.block].filter((block) => block !== null);
    for (const { lane } of tenants) {
      const inLane = tenants.filter((block) => block.lane === lane);
      const offset = Math.min(...inLane.map((block) => block.offset));
      const end = Math.max(...inLane.map((block) => block.offset + block.size));
      revealBytes(lane, { offset, size: end - offset });
    }
  }
  const store: WorkspaceStore = createStore<WorkspaceState>()((set, get) => ({
    tab: firstTab(overview, findings.length + questions.length > 0),
    memoryView: 'flame',
    ...onAxis(true),
    stacking: firstStacking(overview),
    steps: {},
    toggled: {},
    hidden: {},
    pinned: [],
    device: refOf(mainDevice(overview)),
    instant: null,
    selection: null,
    finding: null,
    question: null,
    callSite: null,
    laneBytes: {},
    reveal: null,
    pointer: NO_POINTER,
    showingKeys: false,
    filter: {},
    match: null,
    colouring: 'registration',
    foldLibraries: true,

    showTab(tab) {
      if (!turns.claim('tab')) return;
      const state = get();
      const finding = findings.find(({ id }) => id === state.finding);
      set({ tab });
      if (tab === state.tab || !showsTimeline(tab)) return;
      if (tab !== 'findings' && zoomedUnasked) set({ ...onAxis(state.foldIdle), laneBytes: {} });
      else if (tab === 'findings' && finding && !isZoomed(state)) {
        zoomToFinding(finding);
        zoomedUnasked = true;
      }
    },
    setView(wanted) {
      if (!turns.claim('view')) return;
      zoomedUnasked = false;
      const { axis, limits, view: before, laneBytes } = get();
      const view = clampRange(wanted, limits);
      const zoomedOut = view === limits && spanOf(wanted) > spanOf(before) * 1.001;
      set({ view, window: axis.timesAt(view), laneBytes: zoomedOut ? {} : laneBytes });
    },
    setWindow: (window) => get().setView(get().axis.positionsOf(window)),
    showAll() {
      get().setView(get().limits);
      set({ laneBytes: {} });
    },
    showAround(moments) {
      const { axis, setView } = get();
      const view = windowAround(moments.map((time) => (typeof time === 'number' ? axis.positionOf(time) : null)));
      if (view) setView(view);
    },
    bringIntoView(time) {
      const { axis, view, setView } = get();
      const [at, half] = [axis.positionOf(time), spanOf(view) / 2];
      if (at < view.from || at > view.to) setView({ from: at - half, to: at + half });
    },
    setFoldIdle: (on) => set(onAxis(on, isZoomed(get()) ? get().window : undefined)),
    setInstant(instant, device) {
      if (!turns.claim('instant')) return;
      deviceChosen ||= device !== undefined;
      set({ instant: instant === null ? null : Math.round(instant), device: refOf(device) ?? get().device });
    },
    setLaneBytes(lane, bytes) {
      if (!turns.claim('view')) return;
      const whole = { from: 0, to: heightOf(lane) };
      const clamped = bytes && clampRange(bytes, whole, FEWEST_BYTES);
      set({ laneBytes: { ...get().laneBytes, [lane]: clamped && clamped !== whole ? clamped : undefined } });
    },
    revealBytes(lane, { offset, size }) {
      const large = 4 * size > heightOf(lane);
      get().setLaneBytes(lane, large ? null : { from: offset - size, to: offset + 2 * size });
      set({ reveal: { lane } });
    },
    zoomToBlock(block) {
      get().showAround([block.allocTime, block.reusableTime ?? duration]);
      get().revealBytes(block.lane, block);
    },
    showMemoryAt(instant, device) {
      get().setInstant(instant, device);
      get().showTab('memory');
    },
    select(selection) {
      if (turns.claim('selection')) set({ selection });
    },
    chooseCallSite(callSite, selection) {
      if (turns.claim('selection')) set({ callSite, selection: selection ?? null });
    },
    chooseFinding(finding) {
      set({ finding: finding.id, question: null });
      get().select(null);
      zoomToFinding(finding);
    },
    chooseQuestion({ id }) {
      set({ finding: null, question: id });
      get().select(null);
      get().showAll();
    },
    setFilter: (change) => set({ filter: { ...get().filter, ...change } }),
    inTurn: (move) => turns.take(move),
    follow(grown, found, foldsNow = []) {
      const state = get();
      const hasEnded = growing && !grown.growing;
      ({ lanes, duration, growing } = grown);
      [findings, folds] = [found, foldsNow];
      set({
        ...onAxis(state.foldIdle, isZoomed(state) ? state.window : undefined),
        ...(hasEnded && { stacking: firstStacking(grown), steps: {} }),
        device: deviceChosen ? state.device : refOf(mainDevice(grown)),
        finding: found.some(({ id }) => id === state.finding) ? state.finding : null,
      });
    },
  }));
  if (overview.growing) return store;
  // Advice can wait, since it does not fail a check.
  if (questions[0] && findings.every(({ severity }) => severity === 'advice'))
    store.getState().chooseQuestion(questions[0]);
  else if (findings[0]) store.getState().chooseFinding(findings[0]);
  zoomedUnasked = isZoomed(store.getState());
  return store;
}
