import { expect, it } from 'vitest';
import { PLAIN_AXIS } from '../../db/queries/time-axis.ts';
import { drawOperations } from '../../renderer/timeline/draw-operations.ts';
import { lane } from './builders.ts';

/** What is written beside marks, on a scale of one pixel for each nanosecond. */
function labelsOf(marks: [time: number, count: number][]): string[] {
  const labels: string[] = [];
  const context = { fillRect() {}, measureText: () => ({ width: 30 }), fillText: (text) => labels.push(text) };
  const view = { from: 0, to: 1000 };
  const scene = { width: 1000, scrollTop: 0, palette: {}, state: { axis: PLAIN_AXIS, view, window: view } };
  const operations = marks.map(([time, count]) => ({ time, count, kind: 'kernel', name: 'gemm' }));
  drawOperations(context, scene, { top: 0, lane: lane(1, 0) }, operations);
  return labels;
}

it('labels marks that run into each other with all of their calls', () => {
  expect(
    labelsOf([
      [100, 9000],
      [101, 2000],
      [102, 1],
      [400, 1],
      [700, 5],
      [720, 3],
    ]),
  ).toEqual(['11,001 operations', 'gemm', '3 operations']);
});
