import { useState, type FormEvent } from 'react';
import { confName, isRecorded, outcomeOf, reservedChange, withBaseline } from '../../analysis/allocator/commentary.ts';
import type {
  DevicePredictions,
  DeviceWhatIf,
  Insights,
  Prediction,
  WhatIfRequest,
} from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { Button } from '../ui/Button.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { formatBytes } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Answer, EmptyState } from '../ui/states.tsx';
import { Bar, CACHED } from './Bars.tsx';
import { Card } from './Card.tsx';
import { GpuPage } from './GpuPage.tsx';
import { refOf, useInsight, useRemembered } from './hooks.ts';
import { LineChart, type Line } from './LineChart.tsx';

export function WhatIfView({ insights }: { insights: Insights }) {
  const [request, setRequest] = useRemembered<WhatIfRequest | null>('whatif', null);
  const ranking = useInsight(() => insights.whatIf({}), [insights]);
  const asked = useInsight(async () => request && insights.whatIf(request), [insights, request]);
  const page = (device: DeviceWhatIf) =>
    device.replay ? (
      <>
        <QuestionForm request={request} busy={asked.loading} error={asked.error} onAsk={setRequest} />
        <Predictions key={`${device.processId} ${device.device}`} device={device} replay={device.replay} />
      </>
    ) : (
      <EmptyState
        title="This trace cannot be replayed"
        reason={`The allocator model does not apply: ${device.notReplayed}.`}
      />
    );
  return (
    <Answer query={ranking}>{(ranked) => <GpuPage devices={(asked.data ?? ranked).devices}>{page}</GpuPage>}</Answer>
  );
}

interface QuestionFormProps {
  request: WhatIfRequest | null;
  busy: boolean;
  error: Error | undefined;
  onAsk(request: WhatIfRequest | null): void;
}

function QuestionForm({ request, busy, error, onAsk }: QuestionFormProps) {
  const [conf, setConf] = useState(request?.conf ?? '');
  const [limit, setLimit] = useState(request?.limit ?? '');
  function ask(event: FormEvent) {
    event.preventDefault();
    const question = { conf: conf.trim() || undefined, limit: limit.trim() || undefined };
    onAsk(question.conf || question.limit ? question : null);
  }
  function reset() {
    setConf('');
    setLimit('');
    onAsk(null);
  }
  return (
    <form className="card insight-form" onSubmit={ask} aria-busy={busy}>
      <label className="spacer">
        Allocator settings
        <input
          className="mono"
          value={conf}
          placeholder="Empty ranks the usual choices; or max_split_size_mb:256"
          spellCheck={false}
          onChange={(event) => setConf(event.target.value)}
        />
      </label>
      <label>
        Memory limit
        <input value={limit} placeholder="24GiB, or none" onChange={(event) => setLimit(event.target.value)} />
      </label>
      <Button type="submit" variant="primary" disabled={busy}>
        Replay
      </Button>
      {request && <Button onClick={reset}>Reset</Button>}
      {error && <p role="alert">{error.message}</p>}
    </form>
  );
}

function Predictions({ device, replay }: { device: DeviceWhatIf; replay: DevicePredictions }) {
  const { store } = useTrace();
  const { fidelity, baseline, choices, axis, verdict, caveats } = replay;
  const [picked, setPicked] = useState<Prediction>();
  const shown = picked && withBaseline(replay).includes(picked) ? picked : choices[0]!;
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
  if (!isRecorded(shown, baseline)) {
    lines.push({
      name: `Reserved with ${confName(shown.conf)}`,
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
  shown: Prediction;
  onShow(choice: Prediction): void;
}) {
  const { baseline, recordedOoms } = replay;
  const rows = withBaseline(replay);
  const scale = Math.max(...rows.map((choice) => choice.peakReservedBytes));
  const limited = rows.some((choice) => outcomeOf(choice, recordedOoms));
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
                  <span className={conf ? 'mono' : undefined}>{confName(conf)}</span>
                  {isRecorded(choice, baseline) && <Badge>Recorded</Badge>}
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
              <td className="number">{isRecorded(choice, baseline) ? '' : reservedChange(choice, baseline)}</td>
              {limited && <td className={fails ? 'fails' : undefined}>{outcomeOf(choice, recordedOoms)}</td>}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
