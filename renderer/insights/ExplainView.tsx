import type { ReactNode } from 'react';
import type {
  DeviceExplanation,
  HoldBackExplanation,
  Insights,
  PeakExplanation,
  PinnedExplanation,
} from '../../db/queries/insights/insights.ts';
import { savingsLead } from '../../db/queries/savings-lead.ts';
import { useTrace } from '../state/context.ts';
import { LinkButton } from '../ui/Button.tsx';
import { formatBytes, formatCount, formatTime } from '../ui/format.ts';
import { ROLES } from '../ui/roles.ts';
import { Answer, EmptyState } from '../ui/states.tsx';
import { Bar, CACHED, Figures, type Part } from './Bars.tsx';
import { Card } from './Card.tsx';
import { GpuPage } from './GpuPage.tsx';
import { refOf, useInsight } from './hooks.ts';
import { LargestLine } from './LargestLine.tsx';
import { LeakCard } from './LeakCard.tsx';
import { OomCard } from './OomCard.tsx';
import { Owners } from './Owners.tsx';
import { SavingsCard } from './SavingsCard.tsx';
import { SiteTable } from './SiteTable.tsx';
import { WholeCard } from './WholeCard.tsx';

const LEAST_PINNED_BYTES = 2 ** 20;
const SCOPES_SHOWN = 6;

export function ExplainView({ insights }: { insights: Insights }) {
  const query = useInsight(() => insights.explain(), [insights]);
  return (
    <Answer query={query}>
      {({ devices, pinned }) => (
        <GpuPage devices={devices}>
          {(device) => (
            <Explanations device={device} pinned={pinned.find((one) => one.processId === device.processId)} />
          )}
        </GpuPage>
      )}
    </Answer>
  );
}

/** Troubles come first. */
function Explanations({ device, pinned }: { device: DeviceExplanation; pinned: PinnedExplanation | undefined }) {
  const { store } = useTrace();
  const { peak, ooms, growth, heldBack } = device;
  if (!peak && ooms.length === 0)
    return <EmptyState title="Nothing to explain" reason="No memory is in use on this GPU." />;
  const showMemoryAt = (time: number) => store.getState().showMemoryAt(time, refOf(device));
  const link = (time: number) => <LinkButton onClick={() => showMemoryAt(time)}>Show memory at that moment</LinkButton>;
  const [saves, leads] = [device.savings.length > 0, savingsLead(device)];
  const leaks = <LeakCard growth={growth} showMemoryAt={showMemoryAt} />;
  return (
    <>
      {leads && <SavingsCard device={device} />}
      {ooms.map((oom) => (
        <OomCard key={oom.time} oom={oom} action={link(oom.time)} />
      ))}
      {saves && !leads && <SavingsCard device={device} />}
      {growth.leaks.length > 0 && leaks}
      {peak && <PeakCard peak={peak} action={link(peak.time)} />}
      {!saves && <SavingsCard device={device} />}
      {device.hole && (
        <Card
          title="Private pool"
          action={link(device.hole.time)}
          verdict={device.hole.verdict}
          advice={device.hole.advice}
        />
      )}
      {heldBack && <HeldBackCard heldBack={heldBack} action={link(heldBack.sites[0]!.peakTime)} />}
      {device.card && <WholeCard card={device.card} totalBytes={device.totalBytes} />}
      {pinned && pinned.bytes + pinned.outOfPoolBytes >= LEAST_PINNED_BYTES && <PinnedCard pinned={pinned} />}
      {growth.leaks.length === 0 && !pinned?.leaks.length && leaks}
    </>
  );
}

function PeakCard({ peak, action }: { peak: PeakExplanation; action: ReactNode }) {
  const onlyOther = peak.roles.every(({ role }) => role === 'other');
  const parts: Part[] = [
    ...peak.roles.map(({ role, bytes }) =>
      onlyOther
        ? { ...ROLES.forward, name: peak.unattributedBytes > 0 ? 'Described' : 'Live', bytes }
        : { ...ROLES[role], bytes },
    ),
    { name: 'Not described', bytes: peak.unattributedBytes, colour: 'var(--series-other)' },
    {
      name: 'Reserved beyond the peak',
      bytes: (peak.reservedBytes ?? 0) - peak.bytes,
      colour: CACHED,
    },
  ].filter((part) => part.bytes > 0);
  return (
    <Card title="Peak" action={action} verdict={peak.verdict} advice={peak.repeatsFailure ? [] : peak.advice}>
      <Bar parts={parts} scale={Math.max(peak.bytes, peak.reservedBytes ?? 0)} tall />
      <Figures parts={parts} />
      {!peak.repeatsFailure && (
        <>
          <LargestLine time={peak.time} first={peak.owners[0]} atPeak />
          <Owners
            heading="Allocated at"
            owners={peak.owners}
            totalBytes={peak.bytes}
            colour={onlyOther ? ROLES.forward.colour : undefined}
          />
          {peak.otherBytes > 0 && <p className="muted">Other call sites hold {formatBytes(peak.otherBytes)}.</p>}
        </>
      )}
      {peak.scopes.length > 1 && (
        <div>
          <p className="muted">By module or scope</p>
          <Figures parts={peak.scopes.slice(0, SCOPES_SHOWN).map((scope) => ({ ...scope, colour: '' }))} />
        </div>
      )}
    </Card>
  );
}

function PinnedCard({ pinned: { verdict, advice, owners, bytes } }: { pinned: PinnedExplanation }) {
  return (
    <Card title="Pinned host memory" verdict={verdict} advice={advice}>
      <Owners heading="Pinned at" owners={owners} totalBytes={bytes} colour={ROLES.forward.colour} />
    </Card>
  );
}

function HeldBackCard({ heldBack, action }: { heldBack: HoldBackExplanation; action: ReactNode }) {
  const { sites, peakBytes, verdict, advice } = heldBack;
  const bar = (bytes: number) => (
    <Bar parts={[{ name: 'Held back', bytes, colour: 'var(--level-pending)' }]} scale={peakBytes} />
  );
  return (
    <Card title="Held back by record_stream" action={action} verdict={verdict} advice={advice}>
      <SiteTable
        heading={sites[0]!.names === 'record_stream' ? 'Called at' : 'Allocated at'}
        rows={sites}
        columns={[
          { name: 'Size', kind: 'bar', cell: (site) => bar(site.peakBytes) },
          { name: 'At most', cell: (site) => formatBytes(site.peakBytes) },
          { name: 'Longest wait', cell: (site) => (site.longestWaitNs > 100 ? formatTime(site.longestWaitNs) : '–') },
          { name: 'Blocks', cell: (site) => formatCount(site.blocks) },
        ]}
      />
    </Card>
  );
}
