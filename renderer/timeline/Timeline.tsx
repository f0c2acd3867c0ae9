import { useCallback, useMemo, useRef, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import { useColourScheme } from '../blocks/Colours.tsx';
import { SIDES } from '../finding/kinds.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import type { WorkspaceState } from '../state/store.ts';
import { usePalette } from '../ui/palette.ts';
import { useQuery } from '../ui/useQuery.ts';
import { useSize } from '../ui/useSize.ts';
import { Legend } from './Legend.tsx';
import { OverviewStrip } from './OverviewStrip.tsx';
import { Plot } from './Plot.tsx';
import { RowLabel } from './RowLabel.tsx';
import { lanesOfSides, layOutRows, processKey, processOfRow, stayingHeight, visibleRows, type Row } from './rows.ts';
import { Ruler } from './Ruler.tsx';
import { StepStrip } from './StepStrip.tsx';
import './timeline.css';
import { TimelineToolbar } from './TimelineToolbar.tsx';
import { useBandColours } from './useBandColours.ts';
import { useRowsInSight } from './useRowsInSight.ts';

const GUTTER_WIDTH = 184;
/** Labels this far out of sight exist too, so that Tab can reach them. */
const LABEL_OVERSCAN = 200;

const arrangementOf = ({ toggled, hidden, pinned, stacking }: WorkspaceState) => ({
  toggled,
  hidden,
  pinned,
  stacking,
});

export function Timeline() {
  const { source, overview, findings, revision, store } = useTrace();
  const tab = useWorkspace((state) => state.tab);
  const finding = useWorkspace((state) =>
    state.tab === 'memory' ? undefined : findings.find(({ id }) => id === state.finding),
  );
  const operation = useWorkspace(({ selection }) => (selection?.type === 'operation' ? selection.id : null));
  const selectedOperation = useQuery(
    async () => (operation === null ? null : source.operation(operation)),
    [source, operation],
  ).data;
  const palette = usePalette();
  const colours = useColourScheme();
  const scroller = useRef<HTMLDivElement>(null);
  const [measure, size] = useSize();
  const [scrollTop, setScrollTop] = useState(0);
  const arrangement = useWorkspace(useShallow(arrangementOf));
  const [allLanes, setAllLanes] = useState(false);

  const involved = useMemo(
    () => (finding && tab === 'findings' ? lanesOfSides(overview.lanes, [finding.earlier, finding.later]) : []),
    [finding, overview, tab],
  );
  const spotlight = involved.length > 0;
  const only = spotlight && !allLanes ? involved : undefined;
  const bandColours = useBandColours(!only);
  const { height } = size;
  const width = Math.max(size.width - GUTTER_WIDTH, 0);
  const layOut = useCallback(
    ({ toggled, hidden, pinned, stacking }: typeof arrangement, height: number) => {
      const tenants = SIDES.map((side) => finding?.[side].block?.lane);
      return layOutRows(overview, { height, toggled, hidden, pinned, stacked: stacking !== null, only, tenants });
    },
    [overview, only, finding],
  );
  const rows = useMemo(() => layOut(arrangement, height), [layOut, arrangement, height]);
  const onScrolled = useRowsInSight({ scroller, layOut, narrowed: only !== undefined });
  const stage = useMemo(
    () => ({
      overview,
      revision,
      rows,
      scrollTop,
      width,
      height,
      palette,
      colours,
      bandColours,
      finding,
      selectedOperation,
      spotlight,
    }),
    [
      overview,
      revision,
      rows,
      scrollTop,
      width,
      height,
      palette,
      colours,
      bandColours,
      finding,
      selectedOperation,
      spotlight,
    ],
  );

  function toggle(row: Row, on: boolean) {
    const { toggled, instant, setInstant } = store.getState();
    store.setState({ toggled: { ...toggled, [row.key]: on } });
    if (on && row.type === 'process' && row.device) setInstant(instant, row.device);
  }

  const label = (row: Row) => <RowLabel key={row.key} row={row} alone={only !== undefined} toggle={toggle} />;
  const covered = stayingHeight(rows);
  const first = visibleRows(rows, scrollTop, height).find(({ stays }) => !stays);
  const group = first && rows.find(({ key }) => key === processKey(processOfRow(first)));
  const scrolledAway = group?.type === 'process' && group.open && group.top < scrollTop + covered;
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
      {width > 0 && tab !== 'findings' && !overview.growing && <StepStrip width={width} />}
      <div
        ref={scroller}
        className="lanes"
        onScroll={(event) => {
          setScrollTop(event.currentTarget.scrollTop);
          onScrolled();
        }}
      >
        <div ref={measure} className="lanes-viewport" />
        <div className="row-labels" style={{ height: last ? last.top + last.height : 0 }}>
          <div className="staying-labels">
            {rows.filter(({ stays }) => stays).map(label)}
            {scrolledAway && label({ ...group, top: covered })}
          </div>
          {visibleRows(rows, scrollTop - LABEL_OVERSCAN, height + 2 * LABEL_OVERSCAN)
            .filter((row) => !row.stays && !(scrolledAway && row === group))
            .map(label)}
        </div>
        <Plot stage={stage} scroller={scroller} />
      </div>
      <Legend rows={rows} bandColours={bandColours} stacked={!only && arrangement.stacking !== null} />
    </section>
  );
}
