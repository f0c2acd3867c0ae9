import { Focus, FoldHorizontal, Layers, Maximize2, Minus, Mountain, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Stacking } from '../../db/queries/insights/insights.ts';
import { ColouringPicker } from '../blocks/Colours.tsx';
import { runAction, type Action } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { hasHistory } from '../state/devices.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { formatTime } from '../ui/format.ts';
import { Search } from './Search.tsx';

function WindowLength() {
  const { duration } = useTrace().overview;
  // The room after the last event is no part of the trace.
  const length = useWorkspace(({ window: { from, to } }) =>
    formatTime((from < duration ? Math.min(to, duration) : to) - from),
  );
  return <span className="muted window-length">{length} in view</span>;
}

function StackingPicker() {
  const { overview, store } = useTrace();
  const stacking = useWorkspace((state) => state.stacking);
  if (!hasHistory(overview)) return null;
  return (
    <label className="field">
      Curve
      <select
        aria-label="Stack the curve by"
        value={stacking ?? ''}
        onChange={(event) => store.setState({ stacking: (event.target.value as Stacking) || null })}
      >
        <option value="">Total</option>
        <option value="site">Call site</option>
        <option value="role">Role</option>
      </select>
    </label>
  );
}

export function TimelineToolbar({ children }: { children: ReactNode }) {
  const trace = useTrace();
  const tab = useWorkspace((state) => state.tab);
  const selected = useWorkspace((state) => state.selection !== null || state.finding !== null);
  const foldIdle = useWorkspace((state) => state.foldIdle);
  const run = (action: Action) => () => runAction(trace, action);
  return (
    <div className="toolbar" role="toolbar" aria-label="Timeline">
      <div className="button-row">
        <IconButton icon={Plus} label="Zoom in" keys="W" onClick={run('zoom-in')} />
        <IconButton icon={Minus} label="Zoom out" keys="S" onClick={run('zoom-out')} />
        <IconButton icon={Maximize2} label="Show the whole trace" keys="0" onClick={run('zoom-fit')} />
        <IconButton
          icon={Focus}
          label="Zoom to selection"
          keys="F"
          disabled={!selected}
          onClick={run('zoom-selection')}
        />
      </div>
      {trace.folds.length > 0 && (
        <Button
          variant="quiet"
          icon={FoldHorizontal}
          aria-pressed={foldIdle}
          title="Draw long stretches without any event short (I)"
          onClick={run('toggle-idle')}
        >
          <span className="roomy">Fold idle</span>
        </Button>
      )}
      <WindowLength />
      {children}
      {tab === 'timeline' && (
        <>
          <Button variant="quiet" icon={Mountain} title="Move the instant to the peak (P)" onClick={run('go-to-peak')}>
            <span className="roomy">Peak</span>
          </Button>
          <Button
            variant="quiet"
            icon={Layers}
            title="See what holds memory at the instant"
            onClick={run('show-memory')}
          >
            <span className="roomy">Memory here</span>
          </Button>
        </>
      )}
      <span className="spacer" />
      <Search />
      {tab !== 'findings' && <StackingPicker />}
      <ColouringPicker />
    </div>
  );
}
