import { Focus } from 'lucide-react';
import type { OperationDetail } from '../../db/queries/trace-source.ts';
import { runAction } from '../state/commands.ts';
import { useTrace } from '../state/context.ts';
import { hasTimeline, streamName } from '../state/devices.ts';
import { showsTimeline } from '../state/tabs.ts';
import { Button } from '../ui/Button.tsx';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatMoment } from '../ui/format.ts';
import { LongName } from '../ui/LongName.tsx';
import { StackView } from '../ui/StackView.tsx';
import { accessExtent, accessMode, blockOrigin, Jump, Section, StackWithSource } from './parts.tsx';

export function OperationPanel({ operation }: { operation: OperationDetail }) {
  const trace = useTrace();
  const { overview, store } = trace;
  const { waitsFor, accesses, forwardStack } = operation;

  function zoom() {
    const { tab, showTab } = store.getState();
    if (tab === 'findings' || !showsTimeline(tab)) showTab('timeline');
    runAction(trace, 'zoom-selection');
  }

  return (
    <>
      <Facts
        facts={[
          ['Operator', operation.operator],
          ['Name', <LongName key="name" name={operation.name} />],
          ['Kind', operation.kind],
          ['Stream', streamName(overview, operation.stream)],
          ['Called at', `${formatMoment(operation.time)}, host time`],
          ['Waits for', waitsFor && `${streamName(overview, waitsFor.stream)} up to ${formatMoment(waitsFor.time)}`],
        ]}
      />
      {hasTimeline(overview) && (
        <div className="selection-actions">
          <Button icon={Focus} onClick={zoom}>
            Zoom to it
          </Button>
        </div>
      )}
      <Section title="Called by">
        <StackWithSource stack={operation.stack} site={operation.site} />
      </Section>
      {forwardStack.length > 0 && (
        <Section title="Its forward call">
          <StackView stack={forwardStack} />
        </Section>
      )}
      {accesses.length > 0 && (
        <Section title="Blocks that it touches">
          <div>
            {accesses.map(({ block, ...access }, index) => (
              <Jump
                key={index}
                to={{ type: 'block', id: block.id }}
                name={`${formatBytes(block.size)} block`}
                tag={accessMode(access)}
                notes={[blockOrigin(block), accessExtent(access), access.known]}
              />
            ))}
          </div>
        </Section>
      )}
    </>
  );
}
