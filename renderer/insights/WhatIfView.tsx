import { useState, type FormEvent } from 'react';
import type { DeviceWhatIf, Insights, WhatIfRequest } from '../../db/queries/insights/insights.ts';
import { Button } from '../ui/Button.tsx';
import { Answer, EmptyState, Latest } from '../ui/states.tsx';
import { GpuPage } from './GpuPage.tsx';
import { useInsight, useRemembered } from './hooks.ts';
import { Predictions } from './Predictions.tsx';

export function WhatIfView({ insights }: { insights: Insights }) {
  const [request, setRequest] = useRemembered<WhatIfRequest | null>('whatif', null);
  const ranking = useInsight(() => insights.whatIf({}), [insights]);
  const asked = useInsight(async () => request && insights.whatIf(request), [insights, request]);
  const { devices, together } = asked.data ?? ranking.data ?? { devices: [], together: null };
  const page = (device: DeviceWhatIf) =>
    device.replay ? (
      <>
        <QuestionForm request={request} error={asked.error} onAsk={setRequest} />
        <Latest query={asked}>
          <Predictions device={device} replay={device.replay} together={together} />
        </Latest>
      </>
    ) : (
      <EmptyState
        title="This trace cannot be replayed"
        reason={`The allocator model does not apply: ${device.notReplayed}.`}
      />
    );
  return <Answer query={ranking}>{() => <GpuPage devices={devices}>{page}</GpuPage>}</Answer>;
}

interface QuestionFormProps {
  request: WhatIfRequest | null;
  error: Error | undefined;
  onAsk(request: WhatIfRequest | null): void;
}

function QuestionForm({ request, error, onAsk }: QuestionFormProps) {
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
    <form className="card insight-form" onSubmit={ask}>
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
      <Button type="submit" variant="primary">
        Replay
      </Button>
      {request && <Button onClick={reset}>Reset</Button>}
      {error && <p role="alert">{error.message}</p>}
    </form>
  );
}
