import type { Instant } from '../../db/queries/trace-source.ts';
import { runAction } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { findDevice, peakOf, sameDevice } from '../state/devices.ts';
import { isFiltering } from '../state/filter.ts';
import { Button } from '../ui/Button.tsx';
import { EmptyState } from '../ui/states.tsx';

/** Says why a memory view has no blocks to show. */
export function NothingHeld({ instant, narrowed = false }: { instant: Instant; narrowed?: boolean }) {
  const trace = useTrace();
  const { overview, store } = trace;
  const filtered = useWorkspace((state) => narrowed && (isFiltering(state.filter) || state.callSite !== null));
  const atPeak = useWorkspace((state) => state.instant === null);
  const device = findDevice(overview, instant);

  if (!overview.lanes.some((lane) => sameDevice(lane, instant) && lane.blocks > 0)) {
    const reason =
      device && peakOf(device)?.bytes
        ? 'The source gives only totals for this device, not the blocks that make them up.'
        : 'The trace records no allocations on this device.';
    return <EmptyState title="No blocks" reason={reason} />;
  }
  if (filtered) {
    return (
      <EmptyState title="No blocks match" reason="No block that holds memory at this instant passes the filter.">
        <Button onClick={() => store.setState({ filter: {}, callSite: null })}>Show all blocks</Button>
      </EmptyState>
    );
  }
  const reason =
    overview.omitted.length > 0
      ? 'This reduced copy holds no blocks for this instant.'
      : 'None of the blocks that the trace lists holds memory on this device at this instant.';
  return (
    <EmptyState title="No blocks at this instant" reason={reason}>
      {!atPeak && <Button onClick={() => runAction(trace, 'go-to-peak')}>Go to the peak</Button>}
    </EmptyState>
  );
}
