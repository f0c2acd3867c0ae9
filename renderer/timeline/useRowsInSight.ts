// Scrolls to what other views choose, and makes the rank that the user scrolls to the chosen one.
import { useEffect, useEffectEvent, type RefObject } from 'react';
import { useTrace } from '../state/context.ts';
import { deviceKey, sameDevice } from '../state/devices.ts';
import type { WorkspaceState } from '../state/store.ts';
import { GROUP_HEIGHT, laneKey, processKey, processOfRow, stayingHeight, visibleRows, type Row } from './rows.ts';

interface Lanes {
  scroller: RefObject<HTMLElement | null>;
  /** The rows as they would be now. */
  layOut(state: WorkspaceState, height: number): Row[];
  /** They are a finding's lanes alone. */
  narrowed: boolean;
}

/** Gives what to call when the lanes have scrolled. */
export function useRowsInSight({ scroller, layOut, narrowed }: Lanes): () => void {
  const { overview, store } = useTrace();

  /** Scrolls to the first of `keys` that has a row, with its process's name too where there is room. */
  function scrollTo(keys: string[], process: number) {
    // After React has made room for the rows that open, and for the tab's panel.
    requestAnimationFrame(() => {
      const view = scroller.current;
      if (!view) return;
      const rows = layOut(store.getState(), view.clientHeight);
      const [row, group] = [keys, [processKey(process)]].map(
        (wanted) => wanted.flatMap((key) => rows.filter((one) => one.key === key))[0],
      );
      const covered = stayingHeight(rows);
      if (!row || row.stays) return;
      if (row.top >= view.scrollTop + covered && row.top + row.height <= view.scrollTop + view.clientHeight) return;
      const fits = group && row.top + row.height - group.top <= view.clientHeight - covered;
      view.scrollTo({ top: (fits ? group.top : row.top - (group ? GROUP_HEIGHT : 0)) - covered });
    });
  }

  const showDevice = useEffectEvent(() => {
    const { device } = store.getState();
    if (device && !narrowed) scrollTo([deviceKey(device), processKey(device.process)], device.process);
  });
  const onChange = useEffectEvent((state: WorkspaceState, previous: WorkspaceState) => {
    const { device, toggled, hidden } = state;
    const asked = state.reveal !== previous.reveal && state.reveal;
    if (asked && 'row' in asked) {
      store.setState({ toggled: { ...toggled, [processKey(asked.process)]: true, [asked.row]: true } });
      return scrollTo([asked.row], asked.process);
    }
    const lane = asked && overview.lanes.find(({ id }) => id === asked.lane);
    if (lane) {
      const key = laneKey(lane.id);
      if (!narrowed) {
        const opened = { ...toggled, [processKey(lane.process)]: true, [deviceKey(lane)]: true };
        store.setState({ toggled: opened, hidden: { ...hidden, [key]: false } });
      }
      return scrollTo([key], lane.process);
    }
    const picked = device && previous.device && !sameDevice(device, previous.device);
    if (device && state.tab === 'memory' && (picked || previous.tab !== 'memory')) {
      if (toggled[deviceKey(device)] === false) store.setState({ toggled: { ...toggled, [deviceKey(device)]: true } });
      showDevice();
    }
  });
  useEffect(() => {
    const frame = requestAnimationFrame(() => showDevice());
    const unsubscribe = store.subscribe((state, previous) => onChange(state, previous));
    return () => {
      cancelAnimationFrame(frame);
      unsubscribe();
    };
  }, [store]);

  return () => {
    const [view, state] = [scroller.current!, store.getState()];
    // The Memory tab has a picker, and what it shows should not change under a scroll.
    if (state.tab !== 'timeline') return;
    const rows = layOut(state, view.clientHeight);
    const inSight = visibleRows(rows, view.scrollTop, view.clientHeight).filter(({ stays }) => !stays);
    const shares = Map.groupBy(inSight, processOfRow);
    const pixels = (process: number) => {
      const [first, last] = [shares.get(process)?.[0], shares.get(process)?.at(-1)];
      if (!first || !last) return 0;
      return (
        Math.min(last.top + last.height - view.scrollTop, view.clientHeight) - Math.max(first.top - view.scrollTop, 0)
      );
    };
    const [widest] = [...shares.keys()].sort((a, b) => pixels(b) - pixels(a));
    if (widest === undefined || !state.device || pixels(widest) <= pixels(state.device.process)) return;
    const group = rows.find(({ key }) => key === processKey(widest));
    if (group?.type === 'process' && group.device) state.setInstant(state.instant, group.device);
  };
}
