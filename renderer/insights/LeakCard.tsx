import type { LeakExplanation } from '../../db/queries/insights/insights.ts';
import { Badge, Swatch } from '../ui/Badge.tsx';
import { formatBytes } from '../ui/format.ts';
import { Card } from './Card.tsx';
import { LineChart } from './LineChart.tsx';
import { SiteTable } from './SiteTable.tsx';

const COLOURS = [6, 1, 3, 8, 2].map((series) => `var(--series-${series})`);

export function LeakCard({ growth, showMemoryAt }: { growth: LeakExplanation; showMemoryAt(time: number): void }) {
  const { steps, leaks, growingBuffers, verdict, advice } = growth;
  const rows = [...leaks, ...growingBuffers];
  // Sites from a later loop count other steps, so they cannot share the axis.
  const charted = rows.filter((row) => row.steps.marker === rows[0]!.steps.marker).slice(0, COLOURS.length);
  const badge =
    leaks.length > 0 ? (
      <Badge tone="warning">Growing</Badge>
    ) : (
      <Badge tone={steps ? 'ok' : 'neutral'}>{steps ? 'None found' : 'Not checked'}</Badge>
    );
  return (
    <Card title="Leaks" badges={badge} verdict={verdict} advice={advice}>
      {rows.length > 0 && (
        <>
          <LineChart
            label="Memory held at the end of each step"
            unit="Step"
            lines={charted.map(({ name, history }, index) => ({
              name,
              colour: COLOURS[index]!,
              points: history.map(({ step, bytes }) => [step, bytes]),
            }))}
            onPick={(index) => showMemoryAt(charted[0]!.history[index]!.time)}
          />
          <SiteTable
            heading="Allocated at"
            rows={rows}
            remark={(row) => (
              <>
                {charted.length > 1 && charted.includes(row) && <Swatch colour={COLOURS[charted.indexOf(row)]!} />}
                {row.kind === 'outside-pool' && <Badge>Outside pools</Badge>}
                {row.kind === 'stream-caches' && <Badge>Caches of new streams</Badge>}
                {growingBuffers.includes(row) && <Badge>Replaced each step</Badge>}
              </>
            )}
            columns={[
              { name: 'Per step', cell: (row) => formatBytes(row.bytesPerStep) },
              { name: 'Held at end', cell: (row) => formatBytes(row.bytes) },
            ]}
          />
        </>
      )}
    </Card>
  );
}
