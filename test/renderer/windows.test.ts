import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatBytes, parseBytes } from '../../analysis/units.ts';
import { TimeAxis } from '../../db/queries/time-axis.ts';
import { createWorkspaceStore, isZoomed, resolveInstant } from '../../renderer/state/store.ts';
import type { TabId } from '../../renderer/state/tabs.ts';
import { clampRange, spanOf, zoomRange } from '../../renderer/state/time-window.ts';
import { byteTicks, timeTicks } from '../../renderer/timeline/ticks.ts';
import { deviceView, finding, overview, processView } from './builders.ts';

describe('the time window', () => {
  it('stays inside the trace, and keeps its length when pushed against an end', () => {
    const limits = { from: 0, to: 1000 };
    expect(clampRange({ from: -50, to: 150 }, limits)).toEqual({ from: 0, to: 200 });
    expect(clampRange({ from: 900, to: 1100 }, limits)).toEqual({ from: 800, to: 1000 });
    expect(clampRange({ from: -1, to: 5000 }, limits)).toEqual(limits);
    expect(clampRange({ from: 500, to: 500 }, limits)).toEqual({ from: 490, to: 510 });
  });

  it('zooms about its anchor, and does not drift once it is as short as it gets', () => {
    expect(zoomRange({ from: 0, to: 1000 }, 2, 0.2)).toEqual({ from: 100, to: 600 });
    expect(zoomRange({ from: 100, to: 120 }, 2, 0.9)).toEqual({ from: 100, to: 120 });
  });

  it('has distinct, short tick labels at any depth of a day-long trace', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 0, max: 9e13 }), fc.double({ min: 1.4, max: 13, noNaN: true }), (from, power) => {
        const { times, label } = timeTicks({ from, to: from + 10 ** power }, 1200);
        const labels = times.map(label);
        expect(labels.length).toBeGreaterThan(2);
        expect(new Set(labels).size).toBe(labels.length);
        expect(Math.max(...labels.map((text) => text.length))).toBeLessThanOrEqual(11);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('prefers the roundest times among folds', () => {
    const axis = new TimeAxis([{ from: 0.01e9, to: 10.413e9, length: 0.01e9 }]);
    const { times, label } = timeTicks({ from: 0, to: 11.2e9 }, 800, axis);
    expect(times.map(label)).toEqual(['0', ...[10.5, 10.6, 10.7, 10.8, 10.9, 11, 11.1, 11.2].map((at) => `${at} s`)]);
  });
});

it('has byte ticks that are round in the unit that labels them', async () => {
  expect(byteTicks(1003 * 2 ** 20, 4).map(formatBytes)).toEqual(['256 MiB', '512 MiB', '768 MiB']);
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 2 ** 44 }), fc.integer({ min: 2, max: 30 }), (top, count) => {
      const ticks = byteTicks(top, count);
      expect(ticks.length).toSatisfy((length: number) => length >= 1 && length <= count);
      expect(ticks.map((tick) => parseBytes(formatBytes(tick)))).toEqual(ticks);
    }),
    { seed: 1 },
  );
});

describe('a workspace', () => {
  it('opens on the first finding, zoomed to its operations and its bytes', () => {
    expect(createWorkspaceStore(overview(), [finding()]).getState()).toMatchObject({
      tab: 'findings',
      finding: 1,
      window: { from: 500, to: 2500 },
      laneBytes: { 1: { from: 2 ** 20 - 512, to: 2 ** 20 + 1024 } },
    });
  });

  it('takes a finding’s zoom to the other tabs only if the user chose it', () => {
    const store = createWorkspaceStore(overview(), [finding()]);
    const zoomedIn = (tab: TabId) => {
      store.getState().showTab(tab);
      return isZoomed(store.getState());
    };
    expect([zoomedIn('summary'), zoomedIn('timeline'), zoomedIn('findings'), zoomedIn('memory')]).toEqual([
      true,
      false,
      true,
      false,
    ]);
    store.getState().chooseFinding(finding());
    expect([zoomedIn('findings'), zoomedIn('timeline')]).toEqual([true, true]);
  });

  it('opens on an open question ahead of advice, but not of a warning', () => {
    const chosen = (severity) => {
      const state = createWorkspaceStore(overview(), [finding({ severity })], [{ id: 7 }]).getState();
      return [state.tab, state.finding, state.question];
    };
    expect(chosen('advice')).toEqual(['findings', null, 7]);
    expect(chosen('warning')).toEqual(['findings', 1, null]);
    expect(createWorkspaceStore(overview(), [], [{ id: 7 }]).getState().tab).toBe('findings');
  });

  it('opens a source without a clock on its memory, as it was at the end', () => {
    const dump = overview({ processes: [processView(0, { clock: false })], duration: 900 });
    const { tab, device, instant } = createWorkspaceStore(dump, []).getState();
    expect([tab, resolveInstant(dump, device, instant)]).toEqual(['memory', 900]);
  });

  it('starts at the peak of the fullest GPU, however large host memory is', () => {
    const trace = overview({ devices: [deviceView(0, -1, 900), deviceView(0, 0, 10), deviceView(0, 1, 20)] });
    const { device, instant } = createWorkspaceStore(trace, []).getState();
    expect([device, resolveInstant(trace, device, instant)]).toEqual([{ process: 0, device: 1 }, 500]);
  });

  it('follows a growing recording until the user zooms, and again once they zoom out', () => {
    const store = createWorkspaceStore(overview({ duration: 1000, growing: true }), []);
    const grow = (duration: number) => {
      store.getState().follow(overview({ duration, growing: true }), []);
      return store.getState().window;
    };
    expect(spanOf(grow(2000))).toBeGreaterThanOrEqual(2000);
    store.getState().setWindow({ from: 100, to: 300 });
    expect(grow(3000)).toEqual({ from: 100, to: 300 });
    store.getState().setWindow({ from: 0, to: 9000 });
    expect(spanOf(grow(4000))).toBeGreaterThanOrEqual(4000);
  });
});
