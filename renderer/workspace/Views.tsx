// Arranges the open tab, the timeline above it and the selection beside it.
import { useEffect, type ReactNode } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import type { Insights } from '../../db/queries/insights/insights.ts';
import { FindingsView } from '../finding/FindingsView.tsx';
import { DiffView } from '../insights/DiffView.tsx';
import { ExplainView } from '../insights/ExplainView.tsx';
import { WhatIfView } from '../insights/WhatIfView.tsx';
import { MemoryView } from '../memory/MemoryView.tsx';
import { SelectionPanel } from '../selection/SelectionPanel.tsx';
import { SqlConsole } from '../sql/SqlConsole.tsx';
import { useTrace, useWorkspace, type Trace } from '../state/context.ts';
import { hasTimeline } from '../state/devices.ts';
import { showsTimeline, TABS, type TabId } from '../state/tabs.ts';
import { SummaryView } from '../summary/SummaryView.tsx';
import { Timeline } from '../timeline/Timeline.tsx';
import { Button } from '../ui/Button.tsx';
import { markFirstPaint } from '../ui/first-paint.ts';
import { Prose } from '../ui/Prose.tsx';
import { EmptyState, ErrorBoundary } from '../ui/states.tsx';

function NoTimeline() {
  const { overview, store } = useTrace();
  if (overview.growing) {
    return <EmptyState title="Waiting for the program" reason="The timeline starts with its first use of the GPU." />;
  }
  const reason = overview.processes.some((process) => process.sees.clock)
    ? 'The trace holds no events after its start.'
    : 'This source has no times: it holds the state of memory at one moment, or events without a clock.';
  const notice = overview.processes[0]?.notes.find(({ kind }) => kind === 'notice');
  return (
    <EmptyState title="No timeline" reason={reason}>
      {notice && (
        <p>
          <Prose text={notice.text} />
        </p>
      )}
      {overview.devices.length > 0 && (
        <Button onClick={() => store.getState().showTab('memory')}>See its memory</Button>
      )}
    </EmptyState>
  );
}

function tabContent(tab: TabId, insights: Insights): ReactNode {
  switch (tab) {
    case 'findings':
      return <FindingsView />;
    case 'timeline':
      return <NoTimeline />;
    case 'memory':
      return <MemoryView />;
    case 'summary':
      return <SummaryView />;
    case 'explain':
      return <ExplainView insights={insights} />;
    case 'whatif':
      return <WhatIfView insights={insights} />;
    case 'diff':
      return <DiffView insights={insights} />;
    case 'sql':
      return <SqlConsole />;
  }
}

function timelineShown({ overview, findings }: Trace, tab: TabId): boolean {
  if (!hasTimeline(overview) || !showsTimeline(tab)) return false;
  return tab !== 'findings' || findings.some(({ later }) => later.time !== null);
}

export function Views({ insights }: { insights: Insights }) {
  const trace = useTrace();
  const tab = useWorkspace((state) => state.tab);
  const selection = useWorkspace((state) => state.selection);
  const withTimeline = timelineShown(trace, tab);
  const withContent = !withTimeline || tab !== 'timeline';
  useEffect(() => {
    if (!withTimeline) markFirstPaint();
  }, [withTimeline]);

  return (
    <Group className="workspace-views" orientation="horizontal">
      <Panel id="main" minSize={420}>
        <Group orientation="vertical" role="tabpanel" aria-label={TABS.find(({ id }) => id === tab)!.label}>
          {withTimeline && (
            <Panel id="above" minSize={170}>
              <ErrorBoundary>
                <Timeline />
              </ErrorBoundary>
            </Panel>
          )}
          {withTimeline && withContent && <Separator className="separator" aria-label="Height of the timeline" />}
          {withContent && (
            <Panel key={tab} id={`${tab}-content`} defaultSize={withTimeline ? '61%' : undefined} minSize={140}>
              <ErrorBoundary>{tabContent(tab, insights)}</ErrorBoundary>
            </Panel>
          )}
        </Group>
      </Panel>
      {selection && <Separator className="separator" aria-label="Width of the selection" />}
      {selection && (
        <Panel id="selection" defaultSize={350} minSize={260} maxSize="60%" groupResizeBehavior="preserve-pixel-size">
          <ErrorBoundary>
            <SelectionPanel selection={selection} />
          </ErrorBoundary>
        </Panel>
      )}
    </Group>
  );
}
