import { useEffect, useLayoutEffect, useMemo, useState } from 'react';
import type { Insights } from '../db/queries/insights/insights.ts';
import type { TraceSource } from '../db/queries/trace-source.ts';
import './theme.css';
import type { Host } from './host.ts';
import { readAddress } from './state/address.ts';
import { HostContext, TraceContext, useHost, useWorkspace, type Trace } from './state/context.ts';
import { createWorkspaceStore } from './state/store.ts';
import { withStreamVariables } from './state/stream-names.ts';
import { forgetFirstPaint } from './ui/first-paint.ts';
import { ErrorBoundary, ErrorState, Loading } from './ui/states.tsx';
import { useQuery } from './ui/useQuery.ts';
import { openQuestions } from './unseen/entries.ts';
import { Header } from './workspace/Header.tsx';
import { useCommands } from './workspace/keys.ts';
import { KeysDialog } from './workspace/KeysDialog.tsx';
import { useAddress } from './workspace/useAddress.ts';
import { Views } from './workspace/Views.tsx';
import './workspace/workspace.css';

interface WorkspaceProps {
  source: TraceSource;
  insights: Insights;
  host?: Host;
  /** Rises when a live recording has grown. */
  revision?: number;
}

const NO_HOST: Host = {};

function Frame({ insights }: { insights: Insights }) {
  const showingKeys = useWorkspace((state) => state.showingKeys);
  useCommands();
  useAddress();
  return (
    <div className="workspace">
      <Header />
      <Views insights={insights} />
      {showingKeys && <KeysDialog />}
    </div>
  );
}

function OpenTrace({ loaded }: { loaded: Omit<Trace, 'store'> }) {
  const { comparison } = useHost();
  const [store] = useState(() => {
    const created = createWorkspaceStore(loaded.overview, loaded.findings, openQuestions(loaded.ledger), loaded.folds);
    if (comparison) created.getState().showTab('diff');
    readAddress(location.hash, { ...loaded, store: created });
    return created;
  });
  const trace = useMemo(() => ({ ...loaded, store }), [loaded, store]);
  useLayoutEffect(() => store.getState().follow(loaded.overview, loaded.findings, loaded.folds), [loaded, store]);
  useEffect(() => forgetFirstPaint, []);
  return (
    <TraceContext value={trace}>
      <Frame insights={loaded.insights} />
    </TraceContext>
  );
}

/** Every view of one trace. The app and the HTML report both show this. */
export function Workspace({ source, insights, host = NO_HOST, revision = 0 }: WorkspaceProps) {
  const { data, error } = useQuery(async () => {
    const [stored, findings, ledger, folds, variables] = await Promise.all([
      source.overview(),
      source.findings(),
      source.ledger(),
      source.folds(),
      source.streamVariables(),
    ]);
    const overview = withStreamVariables(stored, variables);
    return { source, insights, overview, findings, ledger, folds, revision };
  }, [source, insights, revision]);

  // When a refresh fails, what the user is looking at stays.
  const [loaded, setLoaded] = useState(data);
  if (data && data !== loaded) setLoaded(data);

  if (loaded?.source !== source) {
    return error ? (
      <ErrorState title="The trace could not be read" error={error} />
    ) : (
      <Loading label="Opening the trace…" />
    );
  }
  return (
    <HostContext value={host}>
      <ErrorBoundary>
        <OpenTrace loaded={loaded} />
      </ErrorBoundary>
      {error && (
        <p role="alert" className="workspace-error">
          The recording could not be read further: {error.message}
        </p>
      )}
    </HostContext>
  );
}
