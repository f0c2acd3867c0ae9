import { X } from 'lucide-react';
import type { Instant } from '../../db/queries/trace-source.ts';
import { ColouringPicker } from '../blocks/Colours.tsx';
import { FilterBar } from '../blocks/FilterBar.tsx';
import { runAction } from '../state/commands.ts';
import { useInstant, useTrace, useWorkspace } from '../state/context.ts';
import { hasBlocks, hasTimeline, sameDevice } from '../state/devices.ts';
import { Button } from '../ui/Button.tsx';
import { DevicePicker } from '../ui/DevicePicker.tsx';
import { formatMoment } from '../ui/format.ts';
import { EmptyState } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { AddressMap } from './AddressMap.tsx';
import { BlockTable } from './BlockTable.tsx';
import { isFlameKey } from './flame-tree.ts';
import { Holders } from './Holders.tsx';
import './memory.css';
import { UnlistedNotice } from './UnlistedNotice.tsx';

const VIEWS = [
  { id: 'flame', label: 'Flame graph' },
  { id: 'addresses', label: 'Address map' },
  { id: 'blocks', label: 'Blocks' },
] as const;

function Moments({ instant }: { instant: Instant }) {
  const trace = useTrace();
  const { overview, store } = trace;
  const chosen = useWorkspace((state) => state.instant);
  const oom = overview.ooms.find((candidate) => candidate.fromPool && sameDevice(candidate, instant));
  const moment = (label: string, time: number) => (
    <Button variant="quiet" aria-pressed={chosen === time} onClick={() => store.getState().setInstant(time)}>
      {label}
    </Button>
  );
  return (
    <>
      <span className="muted number">at {formatMoment(instant.time)}</span>
      <div className="button-row">
        <Button variant="quiet" aria-pressed={chosen === null} onClick={() => runAction(trace, 'go-to-peak')}>
          Peak
        </Button>
        {oom && moment('Out of memory', oom.time)}
        {moment('End', overview.duration)}
      </div>
    </>
  );
}

/** What holds memory on one device at one instant. */
export function MemoryView() {
  const { overview, store } = useTrace();
  const instant = useInstant();
  const view = useWorkspace((state) => state.memoryView);
  const callSite = useWorkspace((state) => state.callSite);
  const fold = useWorkspace((state) => state.foldLibraries);
  if (!instant) return <EmptyState title="No memory to show" reason="This source records no allocations." />;
  const timed = hasTimeline(overview);
  // The other tree has other frames.
  const setFold = (foldLibraries: boolean) =>
    store.setState({ foldLibraries, callSite: callSite && isFlameKey(callSite.key) ? null : callSite });
  return (
    <section className="memory" aria-label="Memory">
      <div className="toolbar">
        <Tabs
          label="Memory views"
          variant="segmented"
          tabs={VIEWS}
          value={view}
          onChange={(memoryView) => store.setState({ memoryView })}
        />
        <DevicePicker />
        {timed && <Moments instant={instant} />}
        {!timed && hasBlocks(overview) && <span className="muted">when the snapshot was taken</span>}
        {callSite && (
          <Button
            aria-pressed
            className="call-site"
            title="Clear the selected call site"
            onClick={() => store.setState({ callSite: null })}
          >
            <span className="ellipsis">{callSite.name}</span>
            <X size={13} aria-hidden />
          </Button>
        )}
        <span className="spacer" />
        <label className="field">
          <input type="checkbox" checked={fold} onChange={(event) => setFold(event.target.checked)} />
          Fold library frames
        </label>
        {!timed && <FilterBar />}
        {!timed && <ColouringPicker />}
      </div>
      <UnlistedNotice instant={instant} />
      {view === 'flame' && <Holders instant={instant} />}
      {view === 'addresses' && <AddressMap instant={instant} />}
      {view === 'blocks' && <BlockTable instant={instant} />}
    </section>
  );
}
