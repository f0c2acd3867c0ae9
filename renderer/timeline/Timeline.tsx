import { useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { useColourScheme } from '../blocks/Colours.tsx';
import { SIDES } from '../finding/kinds.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceKey, sameDevice } from '../state/devices.ts';
import type { WorkspaceState } from '../state/store.ts';
import { usePalette } from '../ui/palette.ts';
import { useSize } from '../ui/useSize.ts';
import { Legend } from './Legend.tsx';
import { OverviewStrip } from './OverviewStrip.tsx';
import { Plot } from './Plot.tsx';
import { RowLabel } from './RowLabel.tsx';
import { laneKey, lanesOfSides, layOutRows, processKey, visibleRows, type RowOptions } from './rows.ts';
import { Ruler } from './Ruler.tsx';
import './timeline.css';
import { TimelineToolbar } from './TimelineToolbar.tsx';

const GUTTER_WIDTH = 184;
/** Labels this far out of sight exist too, so that Tab can reach them. */
const LABEL_OVERSCAN = 200;

export function Timeline() {
  const { overview, findings, revision, store } = useTrace();
  const tab = useWorkspace((state) => state.tab);
  const finding = useWorkspace((state) =>
    state.tab === 'memory' ? undefined : findings.find(({ id }) => id === state.finding),
  );
  const palette = usePalette();
  const colours = useColourScheme();
  const scroller = useRef<HTMLDivElement>(null);
  const [measure, size] = useSize();
  const [scrollTop, setScrollTop] = useState(0);
  const [toggled, setToggled] = useState<RowOptions['toggled']>({});
  const [allLanes, setAllLanes] = useState(false);

  const involved = useMemo(
    () => (finding && tab === 'findings' ? lanesOfSides(overview.lanes, [finding.earlier, finding.later]) : []),
    [finding, overview, tab],
  );
  const spotlight = involved.length > 0;
  const only = spotlight && !allLanes ? involved : undefined;
  const { height } = size;
  const width = Math.max(size.width - GUTTER_WIDTH, 0);
  const rows = useMemo(() => {
    const tenants = SIDES.map((side) => finding?.[side].block?.lane);
    return layOutRows(overview, { height, toggled, only, tenants });
  }, [overview, height, toggled, only, finding]);
  const stage = useMemo(
    () => ({ overview, revision, rows, scrollTop, width, height, palette, colours, finding, spotlight }),
    [overview, revision, rows, scrollTop, width, height, palette, colours, finding, spotlight],
  );

  /** Opens the groups around a row, and scrolls it into sight. */
  function reveal(key: string, groups: string[]) {
    const opened = { ...toggled, ...Object.fromEntries(groups.map((group) => [group, true])) };
    setToggled(opened);
    // After React has made room for the rows that open, and for the tab's panel.
    requestAnimationFrame(() => {
      const view = scroller.current;
      if (!view) return;
      const laidOut = layOutRows(overview, { height: view.clientHeight, toggled: opened, only });
      const row = laidOut.find((candidate) => candidate.key === key);
      const hidden = row && (row.top < view.scrollTop || row.top + row.height > view.scrollTop + view.clientHeight);
      if (!hidden) return;
      // The name of its process stays in sight too, where there is room.
      const group = laidOut.find((candidate) => candidate.key === groups[0]);
      const fits = group && row.top + row.height - group.top <= view.clientHeight;
      view.scrollTo({ top: fits ? group.top : row.top });
    });
  }
  const onStoreChange = useEffectEvent((state: WorkspaceState, previous: WorkspaceState) => {
    const { device } = state;
    const lane = state.reveal !== previous.reveal && overview.lanes.find(({ id }) => id === state.reveal?.lane);
    if (lane) return reveal(laneKey(lane.id), [processKey(lane.process), deviceKey(lane)]);
    const picked = device && previous.device && !sameDevice(device, previous.device) && state.instant === null;
    if (device && state.tab === 'memory' && (picked || previous.tab !== 'memory')) {
      reveal(deviceKey(device), [processKey(device.process), deviceKey(device)]);
    }
  });
  const onOpen = useEffectEvent(() => {
    const { device } = store.getState();
    if (device && !only) reveal(deviceKey(device), [processKey(device.process)]);
  });
  useEffect(() => {
    const frame = requestAnimationFrame(() => onOpen());
    const unsubscribe = store.subscribe((state, previous) => onStoreChange(state, previous));
    return () => {
      cancelAnimationFrame(frame);
      unsubscribe();
    };
  }, [store]);

  const last = rows.at(-1);
  return (
    <section
      className="timeline"
      data-testid="timeline"
      aria-label="Timeline"
      style={{ '--gutter': `${GUTTER_WIDTH}px` } as object}
    >
      <TimelineToolbar>
        {spotlight && (
          <label className="field">
            <input type="checkbox" checked={allLanes} onChange={(event) => setAllLanes(event.target.checked)} />
            All lanes
          </label>
        )}
      </TimelineToolbar>
      {width > 0 && <OverviewStrip width={width} />}
      {width > 0 && <Ruler width={width} showInstant={!spotlight} />}
      <div ref={scroller} className="lanes" onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}>
        <div ref={measure} className="lanes-viewport" />
        <div className="row-labels" style={{ height: last ? last.top + last.height : 0 }}>
          {visibleRows(rows, scrollTop - LABEL_OVERSCAN, height + 2 * LABEL_OVERSCAN).map((row) => (
            <RowLabel
              key={row.key}
              row={row}
              alone={only !== undefined}
              toggle={(key, on) => setToggled({ ...toggled, [key]: on })}
            />
          ))}
        </div>
        <Plot stage={stage} scroller={scroller} />
      </div>
      <Legend curves={!only} />
    </section>
  );
}
