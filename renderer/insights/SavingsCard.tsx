import type { DeviceExplanation, Saving } from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { LinkButton } from '../ui/Button.tsx';
import { formatBytes } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Bar, Figures, type Part } from './Bars.tsx';
import { Card } from './Card.tsx';
import { refOf } from './hooks.ts';
import { SiteTable } from './SiteTable.tsx';

export function SavingsCard({ device }: { device: DeviceExplanation }) {
  const { store } = useTrace();
  const { peak, savings, savingsSummary: summary } = device;
  const { deadBytes, idleBytes } = summary;
  if (!peak || deadBytes === null || idleBytes === null) return <Card title="Savings" verdict={summary.verdict} />;

  const parts: Part[] = [
    { name: 'Needed', bytes: peak.bytes - deadBytes - idleBytes, colour: 'var(--series-1)' },
    { name: 'Idle until the backward pass', bytes: idleBytes, colour: 'var(--series-3)' },
    { name: 'Dead', bytes: deadBytes, colour: 'var(--level-pending)' },
  ];
  const showBlocks = ({ name, stackIds, blockIds: [id] }: Saving) => {
    const callSite = { key: `saving ${name}`, name, stacks: stackIds };
    store.getState().chooseCallSite(callSite, id === undefined ? undefined : { type: 'block', id });
    store.getState().showMemoryAt(peak.time, refOf(device));
  };
  const rows = [...savings, ...summary.idle];
  const remedies = (savings.length > 0 ? savings : summary.idle.slice(0, 1)).flatMap(({ name, remedy }) =>
    remedy === null ? [] : savings.length > 1 ? `${name}: ${remedy}` : remedy,
  );
  const atLeast = summary.lowerBounds ? '≥ ' : '';
  const holderOf = ({ kind, holder, module }: Saving) => (kind === 'idle' && module ? `${module}'s graph` : holder);
  return (
    <Card title="Savings" verdict={summary.verdict} advice={[...new Set(remedies), ...summary.advice]}>
      <Bar parts={parts} scale={peak.bytes} tall />
      <Figures parts={parts} />
      {rows.length > 0 && (
        <SiteTable
          heading="Allocated at"
          rows={rows}
          columns={[
            { name: 'Held by', kind: 'text', cell: (saving) => <Prose text={holderOf(saving) ?? '–'} /> },
            { name: 'Kind', cell: (saving) => saving.kind.replace('-', ' ') },
            { name: 'At the peak', cell: (saving) => formatBytes(saving.bytes) },
            { name: 'Peak after', cell: (saving) => atLeast + formatBytes(saving.peakBytesAfter) },
            {
              name: 'Blocks',
              cell: (saving) => <LinkButton onClick={() => showBlocks(saving)}>Show blocks</LinkButton>,
            },
          ]}
        />
      )}
    </Card>
  );
}
