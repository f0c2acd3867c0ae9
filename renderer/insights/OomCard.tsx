import { sum } from 'd3';
import { Fragment, type ReactNode } from 'react';
import type { OomCause, OomExplanation, OomLimit, PinnedSegment } from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { formatBytes, plural } from '../ui/format.ts';
import { Bar, CACHED, Figures, Strip, type Part } from './Bars.tsx';
import { Card } from './Card.tsx';
import { LargestLine } from './LargestLine.tsx';
import { Owners } from './Owners.tsx';
import { SiteTable } from './SiteTable.tsx';

const CAUSES: Record<OomCause, string> = {
  'live-memory': 'Live memory',
  fragmentation: 'Fragmentation',
  'pending-free': 'Pending frees',
  'graph-pool': 'Graph pools',
  'out-of-pool': 'Rest of the card',
  'request-size': 'Oversized request',
  unknown: 'Cause unknown',
};

const LIMITS: Record<OomLimit, string | null> = {
  'per-process-limit': 'Per-process limit',
  'card-full': 'Card full',
  'pool-limit': "Pool's limit",
  unknown: null,
};

const OUTSIDE_COLOURS = { direct: 'var(--level-out-of-pool)', 'rest-of-card': 'var(--series-other)' };

/** Null bytes where the source does not say. */
type Stated = Omit<Part, 'bytes'> & { bytes: number | null };

const isKnown = (part: Stated): part is Part => part.bytes !== null;

export function OomCard({ oom, action }: { oom: OomExplanation; action: ReactNode }) {
  // Under a limit of its own, the rest of the card is beside the point and would dwarf the pool.
  const wholeCard = oom.limit === 'card-full';
  const parts: Stated[] = [
    { name: 'Live', bytes: oom.liveBytes, colour: 'var(--level-allocated)' },
    { name: 'Pending free', bytes: oom.pendingFreeBytes, colour: 'var(--level-pending)' },
    { name: 'Cached, unusable', bytes: oom.cachedBytes, colour: CACHED },
    { name: 'Graph pools', bytes: oom.graphPoolBytes, colour: 'var(--series-8)' },
    ...oom.outsideParts.map(({ kind, name, bytes }) => ({
      name,
      bytes,
      colour: wholeCard ? OUTSIDE_COLOURS[kind] : '',
    })),
    { name: 'Free on the card', bytes: oom.deviceFreeBytes, colour: wholeCard ? 'var(--series-3)' : '' },
  ];
  const known = parts.filter(isKnown);
  const drawn = known.filter((part) => part.colour);
  const drawnBytes = sum(drawn, (part) => part.bytes);
  const ownedBytes = sum(oom.owners, (owner) => owner.bytes);
  const scale = Math.max(oom.requestBytes, drawnBytes);
  const compared: Stated[] = [
    { name: 'Failed request', bytes: oom.requestBytes, colour: 'var(--error)' },
    { name: 'Largest hole', bytes: oom.largestHoleBytes, colour: CACHED },
  ];
  const unknown = [...parts, ...compared].filter((part) => !isKnown(part)).map(({ name }) => name.toLowerCase());
  const badges = (
    <>
      <Badge tone="error">{CAUSES[oom.cause]}</Badge>
      {LIMITS[oom.limit] && <Badge>{LIMITS[oom.limit]}</Badge>}
      {oom.count > 1 && <Badge>{plural(oom.count, 'time')}</Badge>}
    </>
  );
  return (
    <Card title="Out of memory" badges={badges} action={action} verdict={oom.verdict} advice={oom.advice}>
      <div className="labelled-bars">
        {oom.liveBytes !== null && (
          <>
            <span>{wholeCard ? 'The card' : 'The pool'}</span>
            <span className="number">{formatBytes(drawnBytes)}</span>
            <Bar parts={drawn} scale={scale} tall />
          </>
        )}
        {compared.filter(isKnown).map((part) => (
          <Fragment key={part.name}>
            <span>{part.name}</span>
            <span className="number">{formatBytes(part.bytes)}</span>
            <Bar parts={[part]} scale={scale} tall />
          </Fragment>
        ))}
      </div>
      {known.length > 0 && <Figures parts={known} />}
      {unknown.length > 0 && <p className="muted">Unknown in this source: {unknown.join('; ')}.</p>}
      {oom.cause !== 'fragmentation' && <LargestLine time={oom.time} first={oom.owners[0]} />}
      {oom.cause !== 'fragmentation' && (
        <Owners
          heading="Live at that moment"
          owners={oom.owners}
          totalBytes={Math.max(oom.liveBytes ?? 0, ownedBytes)}
          colour="var(--level-allocated)"
        />
      )}
      {oom.peakBuffers.length > 0 && (
        <SiteTable
          heading="Planned for the computation"
          rows={oom.peakBuffers}
          columns={[
            { name: 'Shape', cell: (buffer) => buffer.shape },
            { name: 'Size', cell: (buffer) => formatBytes(buffer.bytes) },
          ]}
        />
      )}
      {oom.pinnedSegments.length > 0 && (
        <PinnedSegments segments={oom.pinnedSegments.slice(0, oom.cause === 'fragmentation' ? undefined : 3)} />
      )}
    </Card>
  );
}

function PinnedSegments({ segments }: { segments: PinnedSegment[] }) {
  const { store } = useTrace();
  const scale = Math.max(...segments.map((segment) => segment.size));
  return (
    <table className="table site-table">
      <thead>
        <tr>
          <th>Blocks that pin the emptiest segments</th>
          <th className="bar-cell" aria-label="Layout" />
          <th className="number">Segment</th>
          <th className="number">Free</th>
          <th className="number">Blocks</th>
        </tr>
      </thead>
      <tbody>
        {segments.map(({ address, size, freeBytes, blockCount, pins, occupied }) => (
          <tr key={address}>
            <td>
              <div className="pins">
                {pins.map((pin) => (
                  <LinkButton
                    key={pin.block}
                    title="Show this block"
                    onClick={() => store.getState().select({ type: 'block', id: pin.block })}
                  >
                    {formatBytes(pin.size)} <span className="muted">{pin.name}</span>
                  </LinkButton>
                ))}
              </div>
            </td>
            <td className="bar-cell" title={address}>
              <Strip size={size} ranges={occupied} scale={scale} />
            </td>
            <td className="number">{formatBytes(size)}</td>
            <td className="number">{formatBytes(freeBytes)}</td>
            <td className="number">{blockCount}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
