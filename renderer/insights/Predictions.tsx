import { useState } from 'react';
import type { Choice, DevicePredictions, DeviceWhatIf } from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { formatBytes } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Bar, CACHED } from './Bars.tsx';
import { Card } from './Card.tsx';
import { refOf } from './hooks.ts';
import { LineChart, type Line } from './LineChart.tsx';

export function Predictions({ device, replay }: { device: DeviceWhatIf; replay: DevicePredictions }) {
  const { store } = useTrace();
  const { fidelity, baseline, choices, axis, verdict, caveats } = replay;
  const [picked, setPicked] = useState<Choice>();
  const shown = picked && [baseline, ...choices].includes(picked) ? picked : choices[0]!;
  // The last run of allocations needs an end, or it would have no width.
  const points = (curve: number[]): Line['points'] =>
    [...curve, ...curve.slice(-1)].map((bytes, k) => [
      Math.min(k * axis.allocationsPerPoint, baseline.allocations),
      bytes,
    ]);
  const lines: Line[] = [
    { name: 'Allocated', colour: 'var(--level-allocated)', look: 'filled', points: points(replay.allocatedCurve) },
    {
      name: 'Reserved, as recorded',
      colour: 'var(--level-reserved)',
      look: 'dashed',
      points: points(baseline.reservedCurve),
    },
  ];
  if (!shown.recorded) {
    lines.push({
      name: `Reserved with ${shown.name}`,
      colour: 'var(--series-3)',
      points: points(shown.reservedCurve),
    });
  }
  const badge = (
    <Badge tone={fidelity.exact ? 'ok' : 'warning'}>
      {fidelity.exact ? 'Model matches the run' : 'Model differs from the run'}
    </Badge>
  );
  const copy = shown.conf && <CopyButton text={`PYTORCH_CUDA_ALLOC_CONF=${shown.conf}`} label="Copy setting" />;
  return (
    <Card title="Predicted memory" badges={badge} action={copy} verdict={verdict}>
      <LineChart
        label="Reserved memory over the run"
        unit="Allocation"
        lines={lines}
        stepped
        limit={
          shown.limit ? { name: shown.limit.inferred ? 'Assumed limit' : 'Limit', bytes: shown.limit.bytes } : undefined
        }
        onPick={(index) => store.getState().showMemoryAt(axis.times[index] ?? axis.times.at(-1)!, refOf(device))}
      />
      <Choices replay={replay} shown={shown} onShow={setPicked} />
      {[fidelity.statement, ...caveats].map((note) => (
        <p key={note} className="muted">
          <Prose text={note} />
        </p>
      ))}
    </Card>
  );
}

function Choices({
  replay,
  shown,
  onShow,
}: {
  replay: DevicePredictions;
  shown: Choice;
  onShow(choice: Choice): void;
}) {
  const { baseline, choices, recordedOoms } = replay;
  const rows = choices.some((choice) => choice.recorded) ? choices : [baseline, ...choices];
  const scale = Math.max(...rows.map((choice) => choice.peakReservedBytes));
  const limited = rows.some((choice) => choice.outcome);
  return (
    <table className="table choices">
      <thead>
        <tr>
          <th>Settings</th>
          <th className="bar-cell" aria-label="Allocated and reserved" />
          <th className="number">Peak allocated</th>
          <th className="number">Peak reserved</th>
          <th className="number">Change</th>
          {limited && <th>Under the limit</th>}
        </tr>
      </thead>
      <tbody>
        {rows.map((choice, index) => {
          const { conf, peakAllocatedBytes: allocated, peakReservedBytes: reserved } = choice;
          const fails = choice.outOfMemory !== null || choice.oomsAvoided < recordedOoms;
          return (
            <tr key={index} className={choice === shown ? 'chosen' : undefined} onClick={() => onShow(choice)}>
              <td>
                <label className="site">
                  <input type="radio" name="choice" checked={choice === shown} onChange={() => onShow(choice)} />
                  <span className={conf ? 'mono' : undefined}>{choice.name}</span>
                  {choice.recorded && <Badge>Recorded</Badge>}
                </label>
              </td>
              <td className="bar-cell">
                <Bar
                  parts={[
                    { name: 'Allocated', bytes: allocated, colour: 'var(--level-allocated)' },
                    {
                      name: 'Reserved beyond it',
                      bytes: reserved - allocated,
                      colour: CACHED,
                    },
                  ]}
                  scale={scale}
                />
              </td>
              <td className="number">{formatBytes(allocated)}</td>
              <td className="number">{formatBytes(reserved)}</td>
              <td className="number">{choice.change}</td>
              {limited && <td className={fails ? 'fails' : undefined}>{choice.outcome}</td>}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
