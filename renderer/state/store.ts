// What the user is looking at, shared by all views of one workspace.
import { createStore } from 'zustand';
import type {
  BlockFilter,
  BlockSpan,
  DeviceRef,
  FindingView,
  Overview,
  TimeWindow,
  UnseenView,
} from '../../db/queries/trace-source.ts';
import { findDevice, hasTimeline, mainDevice, peakOf } from './devices.ts';
import type { TabId } from './tabs.ts';
import { clampRange, FEWEST_BYTES, spanOf, wholeTrace, windowAround, type ByteRange } from './time-window.ts';

export type Colouring = 'registration' | 'pool' | 'stack' | 'age';
export type MemoryView = 'flame' | 'addresses' | 'blocks';
export type Selection = { type: 'block' | 'operation'; id: number };

/** The blocks allocated from some stacks, as picked in the flame graph. */
export interface CallSite {
  key: string;
  name: string;
  stacks: number[];
  /** Narrows it down in a source that names its blocks but has no stacks. */
  label?: string;
}

export interface WorkspaceState {
  tab: TabId;
  memoryView: MemoryView;
  /** The whole time axis, and the part of it on screen. */
  limits: TimeWindow;
  window: TimeWindow;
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
  /** A request to scroll a lane into sight. Each request is a new object. */
  reveal: { lane: number } | null;
  /** Where zoom keys act: a share of the window's width, and a share of a lane's height from its bottom. */
  pointer: { across: number; lane: number | null; up: number };
  sqlQuery: string | null;
  showingKeys: boolean;
  filter: BlockFilter;
  colouring: Colouring;
  foldLibraries: boolean;

  showTab(tab: TabId): void;
  setWindow(window: TimeWindow): void;
  setInstant(instant: number | null, device?: DeviceRef): void;
  setLaneBytes(lane: number, bytes: ByteRange | null): void;
  /** Brings a rectangle of a lane into sight, large enough to see. */
  revealBytes(lane: number, bytes: { offset: number; size: number }): void;
  zoomToBlock(block: BlockSpan): void;
  /** Opens the memory views at a moment. */
  showMemoryAt(instant: number | null, device: DeviceRef): void;
  select(selection: Selection | null): void;
  chooseFinding(finding: FindingView): void;
  chooseQuestion(question: UnseenView): void;
  setFilter(change: BlockFilter): void;
  /** Takes in a recording that has grown. */
  follow(overview: Overview, findings: FindingView[]): void;
}

export const NO_POINTER: WorkspaceState['pointer'] = { across: 0.5, lane: null, up: 0.5 };

export type WorkspaceStore = ReturnType<typeof createWorkspaceStore>;

const refOf = (device: DeviceRef | undefined): DeviceRef | null =>
  device ? { process: device.process, device: device.device } : null;

function firstTab(overview: Overview, hasFindings: boolean): TabId {
  if (overview.growing) return 'timeline';
  // A sanitizer's output has a verdict, and no memory to show.
  if (hasFindings || overview.devices.length === 0) return 'findings';
  return hasTimeline(overview) ? 'timeline' : 'memory';
}

/** The moment that `instant` stands for. */
export function resolveInstant(overview: Overview, device: DeviceRef | null, instant: number | null): number {
  const view = device && findDevice(overview, device);
  return instant ?? (view && hasTimeline(overview) ? peakOf(view)?.time : null) ?? overview.duration;
}

export function createWorkspaceStore(overview: Overview, findings: FindingView[], questions: UnseenView[] = []) {
  const limits = wholeTrace(overview.duration);
  let lanes = overview.lanes;
  const heightOf = (lane: number) => lanes.find(({ id }) => id === lane)?.heightBytes ?? 0;
  let deviceChosen = false;
  const store = createStore<WorkspaceState>()((set, get) => ({
    tab: firstTab(overview, findings.length + questions.length > 0),
    memoryView: 'flame',
    limits,
    window: limits,
    device: refOf(mainDevice(overview)),
    instant: null,
    selection: null,
    finding: null,
    question: null,
    callSite: null,
    laneBytes: {},
    reveal: null,
    pointer: NO_POINTER,
    sqlQuery: null,
    showingKeys: false,
    filter: {},
    colouring: 'registration',
    foldLibraries: true,

    showTab: (tab) => set({ tab }),
    setWindow: (window) => set({ window: clampRange(window, get().limits) }),
    setInstant(instant, device) {
      deviceChosen ||= device !== undefined;
      set({ instant: instant === null ? null : Math.round(instant), device: refOf(device) ?? get().device });
    },
    setLaneBytes(lane, bytes) {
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
      get().setWindow(windowAround([block.allocTime, block.reusableTime ?? get().limits.to])!);
      get().revealBytes(block.lane, block);
    },
    showMemoryAt(instant, device) {
      get().setInstant(instant, device);
      set({ tab: 'memory' });
    },
    select: (selection) => set({ selection }),
    chooseFinding({ id, earlier, later }) {
      set({ finding: id, question: null, selection: null, laneBytes: {} });
      const window = windowAround([earlier.time, later.time]);
      if (window) get().setWindow(window);
      const tenants = [later.block, earlier.block].filter((block) => block !== null);
      for (const { lane } of tenants) {
        const inLane = tenants.filter((block) => block.lane === lane);
        const offset = Math.min(...inLane.map((block) => block.offset));
        const end = Math.max(...inLane.map((block) => block.offset + block.size));
        get().revealBytes(lane, { offset, size: end - offset });
      }
    },
    chooseQuestion: ({ id }) =>
      set({ finding: null, question: id, selection: null, laneBytes: {}, window: get().limits }),
    setFilter: (change) => set({ filter: { ...get().filter, ...change } }),
    follow(grown, found) {
      lanes = grown.lanes;
      const state = get();
      const limits = wholeTrace(grown.duration);
      const zoomed = spanOf(state.window) < spanOf(state.limits);
      set({
        limits,
        window: zoomed ? clampRange(state.window, limits) : limits,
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
  return store;
}
