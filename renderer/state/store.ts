// What the user is looking at, shared by all views of one workspace.
import { createStore } from 'zustand';
import type { BlockFilter, DeviceRef, FindingView, Overview, TimeWindow } from '../../db/queries/trace-source.ts';
import { findDevice, hasTimeline, mainDevice, peakOf } from './devices.ts';
import type { TabId } from './tabs.ts';
import { clampRange, spanOf, wholeTrace, windowAround } from './time-window.ts';

export type Colouring = 'registration' | 'pool' | 'stack' | 'age';
export type MemoryView = 'flame' | 'addresses' | 'blocks';
export type Selection = { type: 'block' | 'operation'; id: number };

/** The blocks allocated from some stacks, as picked in the flame graph. */
export interface CallSite {
  name: string;
  stacks: number[];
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
  finding: number | null;
  callSite: CallSite | null;
  /** A request to bring a block or lane into sight. Each request is a new object. */
  reveal: { lane: number; bytes?: { offset: number; size: number } } | null;
  filter: BlockFilter;
  colouring: Colouring;
  foldLibraries: boolean;

  showTab(tab: TabId): void;
  setWindow(window: TimeWindow): void;
  setInstant(instant: number | null, device?: DeviceRef): void;
  /** Opens the memory views at a moment. */
  showMemoryAt(instant: number | null, device: DeviceRef): void;
  select(selection: Selection | null): void;
  chooseFinding(finding: FindingView): void;
  setFilter(change: BlockFilter): void;
  /** Takes in a recording that has grown. */
  follow(overview: Overview, findings: FindingView[]): void;
}

export type WorkspaceStore = ReturnType<typeof createWorkspaceStore>;

const refOf = (device: DeviceRef | undefined): DeviceRef | null =>
  device ? { process: device.process, device: device.device } : null;

function firstTab(overview: Overview, findings: FindingView[]): TabId {
  if (overview.growing) return 'timeline';
  if (findings.length > 0) return 'findings';
  return hasTimeline(overview) ? 'timeline' : 'memory';
}

/** The moment that `instant` stands for. */
export function resolveInstant(overview: Overview, device: DeviceRef | null, instant: number | null): number {
  const view = device && findDevice(overview, device);
  return instant ?? (view && hasTimeline(overview) ? peakOf(view)?.time : null) ?? overview.duration;
}

export function createWorkspaceStore(overview: Overview, findings: FindingView[]) {
  const limits = wholeTrace(overview.duration);
  let deviceChosen = false;
  const store = createStore<WorkspaceState>()((set, get) => ({
    tab: firstTab(overview, findings),
    memoryView: 'flame',
    limits,
    window: limits,
    device: refOf(mainDevice(overview)),
    instant: null,
    selection: null,
    finding: null,
    callSite: null,
    reveal: null,
    filter: {},
    colouring: 'registration',
    foldLibraries: true,

    showTab: (tab) => set({ tab }),
    setWindow: (window) => set({ window: clampRange(window, get().limits) }),
    setInstant(instant, device) {
      deviceChosen ||= device !== undefined;
      set({ instant: instant === null ? null : Math.round(instant), device: refOf(device) ?? get().device });
    },
    showMemoryAt(instant, device) {
      get().setInstant(instant, device);
      set({ tab: 'memory' });
    },
    select: (selection) => set({ selection }),
    chooseFinding({ id, earlier, later }) {
      set({ finding: id, selection: null });
      const window = windowAround([earlier.time, later.time]);
      if (window) get().setWindow(window);
    },
    setFilter: (change) => set({ filter: { ...get().filter, ...change } }),
    follow(grown, found) {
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
  if (findings[0] && !overview.growing) store.getState().chooseFinding(findings[0]);
  return store;
}
