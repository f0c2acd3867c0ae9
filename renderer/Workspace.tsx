import { useState } from 'react';
import type { Overview, FindingView, TraceSource } from '../db/queries/trace-source.ts';
import type { Host } from './host.ts';
import { HostContext, TraceContext } from './state/context.ts';
import { createWorkspaceStore } from './state/store.ts';
import './theme.css';
import { Answer } from './ui/states.tsx';
import { useQuery } from './ui/useQuery.ts';

interface WorkspaceProps {
  source: TraceSource;
  insights: unknown;
  host?: Host;
  revision?: number;
}

function Loaded(props: { source: TraceSource; overview: Overview; findings: FindingView[]; revision: number }) {
  const [store] = useState(() => createWorkspaceStore(props.overview, props.findings));
  return (
    <TraceContext value={{ ...props, store }}>
      <h1>{props.overview.title}</h1>
    </TraceContext>
  );
}

export function Workspace({ source, host = {}, revision = 0 }: WorkspaceProps) {
  const trace = useQuery(async () => {
    const [overview, findings] = await Promise.all([source.overview(), source.findings()]);
    return { source, overview, findings, revision };
  }, [source, revision]);
  return (
    <HostContext value={host}>
      <Answer query={trace}>{(loaded) => <Loaded {...loaded} />}</Answer>
    </HostContext>
  );
}
