import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { clampRange, PAN_STEP, panRange, ZOOM_STEP, zoomRange } from '../../renderer/state/time-window.ts';
import { TileCache, tileFor, windowsAhead } from '../../renderer/timeline/tiles.ts';

function harness() {
  const calls = [];
  const settled = vi.fn();
  const cache = new TileCache(settled);
  const fetch = (request) => new Promise((resolve, reject) => calls.push({ request, resolve, reject }));
  const get = (from, to, variant = 'a') =>
    cache.get({ track: 'lane', variant, window: { from, to }, width: 1000, fetch });
  const answer = (index, data) => (calls[index].resolve(data), setImmediate());
  return { calls, settled, get, answer };
}

describe('tiles', () => {
  it('cover the window in power-of-two buckets, at a cost that the width alone bounds', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 0, max: 1e14 }), fc.integer({ min: 20, max: 1e14 }), (from, span) => {
        const tile = tileFor({ from, to: from + span }, 1000);
        expect(tile.from).toBeLessThanOrEqual(from);
        expect(tile.to).toBeGreaterThan(from + span);
        expect(Math.log2((tile.to - tile.from) / tile.pixels) % 1).toBe(0);
        expect(tile.pixels).toBeLessThan(2200);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('need no query for a small pan', async () => {
    const { calls, get, answer } = harness();
    expect(get(5e6, 6e6)).toEqual({ data: undefined, fresh: false });
    await answer(0, 'first');
    expect(get(5.1e6, 6.1e6)).toEqual({ data: 'first', fresh: true });
    expect(calls).toHaveLength(1);
  });

  it('are at hand for any next key press once the read-ahead is done', async () => {
    const limits = { from: 0, to: 6e11 };
    const moves = {
      w: (window) => zoomRange(window, ZOOM_STEP),
      s: (window) => zoomRange(window, 1 / ZOOM_STEP),
      a: (window) => panRange(window, -PAN_STEP),
      d: (window) => panRange(window, PAN_STEP),
    };
    const cache = new TileCache(() => {});
    const has = (window) => cache.get({ track: '', variant: '', window, width: 1200, fetch: async () => 1 }).fresh;
    let window = limits;
    for (const key of 'wwwwddwawwsddwwwaaswdwwssaswwdsdsswa') {
      const wanted = [window, ...windowsAhead(window, 0.5, false).map((next) => clampRange(next, limits))];
      while (!wanted.every(has)) await setImmediate();
      window = clampRange(moves[key](window), limits);
      expect(has(window)).toBe(true);
    }
  });

  it('skip the windows that pass while a query runs, and draw the old answer meanwhile', async () => {
    const { calls, get, answer } = harness();
    for (const from of [0, 1e7, 2e7, 3e7]) get(from, from + 1e6);
    await answer(0, 'first');
    expect(get(3e7, 3.1e7)).toEqual({ data: 'first', fresh: false });
    expect(calls.map(({ request }) => request.from > 2.8e7)).toEqual([false, true]);
  });

  it('never call an answer for another filter or zoom fresh', async () => {
    const { get, answer } = harness();
    get(0, 1e6);
    await answer(0, 'first');
    expect(get(0, 1e6, 'b').fresh).toBe(false);
    expect(get(0, 1e5).fresh).toBe(false);
  });

  it('report a failure once, and try again only for another window', async () => {
    const { calls, settled, get } = harness();
    get(0, 1e6);
    calls[0].reject(new Error('damaged'));
    await setImmediate();
    get(0, 1e6);
    expect([calls.length, settled.mock.calls]).toEqual([1, [[new Error('damaged')]]]);
    get(1e7, 1.1e7);
    expect(calls).toHaveLength(2);
  });
});
