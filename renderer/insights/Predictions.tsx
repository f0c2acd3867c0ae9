import { useState } from 'react';
import type {
  Choice,
  DevicePredictions,
  DeviceWhatIf,
  JobChoice,
  JobPredictions,
} from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { formatBytes, plural } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Bar, CACHED } from './Bars.tsx';
import { Card } from './Card.tsx';
import { refOf } from './hooks.ts';
import { LineChart, type Line } from './LineChart.tsx';

type Row = Choice & Partial<JobChoice>;

interface PredictionsProps {
  device: DeviceWhatIf;
  replay: DevicePredictions;
  /** Where there are several GPUs, the table and the verdict are the job's, and only the chart is the device's. */
  together: JobPredictions | null;
}

export function Predictions({ device, replay, together }: PredictionsProps) {
  const { store } = useTrace();
  const { baseline, axis } = replay;
  const answer = together ?? replay;
  const [picked, setPicked] = useState<Row>();
  const row = picked && [answer.baseline, ...answer.choices].includes(picked) ? picked : answer.choices[0]!;
  const shown = (row !== answer.baseline && replay.choices.find(({ conf }) => conf === row.conf)) || baseline;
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
  const exact = (together ?? replay.fidelity).exact;
  const badges = (
    <>
      {together && <Badge>{plural(together.gpus, 'GPU')}, each setting judged by its worst</Badge>}
      <Badge tone={exact ? 'ok' : 'warning'}>{exact ? 'Model matches the run' : 'Model differs from the run'}</Badge>
    </>
  );
  const copy = row.assignment && <CopyButton text={row.assignment} label="Copy setting" title={row.assignment} />;
  return (
    <Card title="Predicted memory" badges={badges} action={copy} verdict={answer.verdict}>
      {together && <h3>{`${device.process}, GPU ${device.device}`}</h3>}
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
      <Choices answer={answer} shown={row} onShow={setPicked} />
      {[(together ?? replay.fidelity).statement, ...answer.caveats].map((note) => (
        <p key={note} className="muted">
          <Prose text={note} />
        </p>
      ))}
    </Card>
  );
}

interface ChoicesProps {
  answer: { baseline: Row; choices: Row[]; recordedOoms: number };
  shown: Row;
  onShow(choice: Row): void;
}

function Choices({ answer: { baseline, choices, recordedOoms }, shown, onShow }: ChoicesProps) {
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
          {baseline.worst && <th>Worst</th>}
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
              {choice.worst && <td className="worst">{`${choice.worst.process}, GPU ${choice.worst.device}`}</td>}
              {limited && <td className={fails ? 'outcome fails' : 'outcome'}>{choice.outcome}</td>}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
