import { createContext, use } from 'react';
import { useStore } from 'zustand';
import type { Insights } from '../../db/queries/insights/insights.ts';
import type { FindingView, Fold, Instant, LedgerView, Overview, TraceSource } from '../../db/queries/trace-source.ts';
import type { Host } from '../host.ts';
import { resolveInstant, type WorkspaceState, type WorkspaceStore } from './store.ts';

export interface Trace {
  source: TraceSource;
  insights: Insights;
  overview: Overview;
  folds: Fold[];
  findings: FindingView[];
  ledger: LedgerView;
  /** Rises when a live recording has grown: list it among a query's dependencies to keep up. */
  revision: number;
  store: WorkspaceStore;
}

export const TraceContext = createContext<Trace | null>(null);
export const HostContext = createContext<Host>({});

export function useTrace(): Trace {
  const trace = use(TraceContext);
  if (!trace) throw new Error('This view needs a Workspace around it');
  return trace;
}

export const useHost = (): Host => use(HostContext);

export function useWorkspace<T>(selector: (state: WorkspaceState) => T): T {
  return useStore(useTrace().store, selector);
}

/** The chosen device and moment; null in a trace without devices. */
export function useInstant(): Instant | null {
  const { overview } = useTrace();
  const device = useWorkspace((state) => state.device);
  const instant = useWorkspace((state) => state.instant);
  return device && { ...device, time: resolveInstant(overview, device, instant) };
}
