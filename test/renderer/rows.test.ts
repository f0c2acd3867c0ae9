import { describe, expect, it } from 'vitest';
import { lanesOfSides, layOutRows, processKey, visibleRows } from '../../renderer/timeline/rows.ts';
import { block, deviceView, lane, overview, processView, side } from './builders.ts';

const ranks = [...Array(64).keys()];
const cluster = overview({
  processes: ranks.map((rank) => processView(rank)),
  devices: ranks.map((rank) => deviceView(rank, 0, rank === 40 ? 200 : 100)),
  lanes: ranks.map((rank) => lane(rank, rank)),
});
const laneIds = (rows) => rows.filter((row) => row.type === 'lane').map((row) => row.lane.id);

describe('the rows of the timeline', () => {
  it('fill the height without gaps, and give more of it to a lane with more bytes', () => {
    const trace = overview({ lanes: [lane(1, 0), lane(2, 0, { heightBytes: 512 })] });
    const rows = layOutRows(trace, { height: 700, toggled: {} });
    expect(rows.slice(1).map((row) => row.top)).toEqual(rows.slice(0, -1).map((row) => row.top + row.height));
    expect(700 - rows[2].top - rows[2].height).toBeLessThanOrEqual(rows.length);
    expect(rows[1].height).toBeGreaterThan(2 * rows[2].height);
  });

  it('put host memory after the GPUs', () => {
    const trace = overview({ devices: [deviceView(0, -1, 5), deviceView(0, 1, 5), deviceView(0, 0, 5)], lanes: [] });
    expect(layOutRows(trace, { height: 0, toggled: {} }).map((row) => row.device.device)).toEqual([0, 1, -1]);
  });

  it('start with every rank folded, until the user says otherwise', () => {
    expect(laneIds(layOutRows(cluster, { height: 600, toggled: {} }))).toEqual([]);
    expect(laneIds(layOutRows(cluster, { height: 600, toggled: { [processKey(3)]: true } }))).toEqual([3]);
  });

  it('keep a pinned lane in sight, even from a folded rank', () => {
    const rows = layOutRows(cluster, { height: 600, toggled: {}, pinned: ['lane:9', 'lane:404'] });
    expect(laneIds(visibleRows(rows, 2000, 600))).toEqual([9]);
  });

  it('are few in sight however many are open', () => {
    const toggled = Object.fromEntries(ranks.map((rank) => [processKey(rank), true]));
    const rows = layOutRows(cluster, { height: 600, toggled });
    const inSight = visibleRows(rows, 5000, 600);
    expect(inSight.length).toBeLessThan(15);
    expect(inSight[0].top).toBeLessThanOrEqual(5000);
    expect(inSight.at(-1).top + inSight.at(-1).height).toBeGreaterThanOrEqual(5600);
  });

  it('narrow to the streams and blocks of a finding', () => {
    const only = lanesOfSides(cluster.lanes, [side(7, 1, null), side(null, 2, block(1, 0, null))]);
    expect(laneIds(layOutRows(cluster, { height: 200, toggled: {}, only }))).toEqual([1, 7]);
  });
});
