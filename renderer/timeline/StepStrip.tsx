import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { runAction } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { isQuickToRead } from '../state/devices.ts';
import { loadSteps, showStep } from '../state/steps.ts';
import { spanOf } from '../state/time-window.ts';
import { IconButton, LinkButton } from '../ui/Button.tsx';
import { formatCount, formatTime, plural } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';

/** In pixels. Narrower steps are drawn several as one. */
const NARROWEST = 6;

function Steps({ process, width }: { process: number; width: number }) {
  const { store } = useTrace();
  const steps = useWorkspace((state) => state.steps[process]) ?? [];
  const axis = useWorkspace((state) => state.axis);
  const view = useWorkspace((state) => state.view);
  const x = (time: number) =>
    Math.min(Math.max(((axis.positionOf(time) - view.from) / spanOf(view)) * width, 0), width);
  const shown = [];
  for (let first = 0, last = 0; first < steps.length; first = ++last) {
    const left = x(steps[first]!.from);
    if (left >= width) break;
    if (x(steps[first]!.to) <= 0) continue;
    while (last + 1 < steps.length && x(steps[last + 1]!.to) - left < 2 * NARROWEST) last++;
    const step = { from: steps[first]!.from, to: steps[last]!.to };
    const name =
      last > first ? `Steps ${formatCount(first + 1)} to ${formatCount(last + 1)}` : `Step ${formatCount(first + 1)}`;
    const room = Math.max(x(step.to) - left - 1, 2);
    shown.push(
      <button
        key={first}
        type="button"
        className="step"
        tabIndex={-1}
        aria-label={name}
        title={`${name}: ${formatTime(spanOf(step))}`}
        style={{ left, width: room }}
        onClick={() => showStep(store.getState(), step)}
      >
        {room > 8 * name.length ? name : room > 9 * String(first + 1).length + 4 && last === first && first + 1}
      </button>,
    );
  }
  return shown;
}

/** The training steps of the chosen device's process. */
export function StepStrip({ width }: { width: number }) {
  const trace = useTrace();
  const process = useWorkspace((state) => state.device?.process ?? 0);
  const count = useWorkspace((state) => state.steps[process]?.length);
  const [asked, setAsked] = useState(false);
  const wanted = asked || isQuickToRead(trace.overview) || trace.overview.omitted.length > 0;
  const { error } = useQuery(async () => wanted && loadSteps(trace), [trace, process, wanted]);
  const stepButton = (direction: 'previous' | 'next') => ({
    disabled: count === 0,
    onClick: () => runAction(trace, `${direction}-step`),
  });
  return (
    <div className="timeline-strip step-strip" role="group" aria-label="Steps">
      <div className="strip-label">
        <span>{count ? plural(count, 'step') : 'Steps'}</span>
        <IconButton icon={ChevronLeft} label="Previous step" keys="B" {...stepButton('previous')} />
        <IconButton icon={ChevronRight} label="Next step" keys="N" {...stepButton('next')} />
      </div>
      <div className="step-track" style={{ width }}>
        {count ? (
          <Steps process={process} width={width} />
        ) : wanted || count === 0 ? (
          <span>{error?.message ?? (count === 0 ? 'No training steps found' : 'Looking for steps…')}</span>
        ) : (
          <LinkButton onClick={() => setAsked(true)}>Find the steps, which reads every block</LinkButton>
        )}
      </div>
    </div>
  );
}
