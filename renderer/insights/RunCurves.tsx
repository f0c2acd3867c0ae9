import { max, range } from 'd3';
import type { Profile } from '../../db/queries/insights/insights.ts';
import { formatBytes } from '../ui/format.ts';
import { Card } from './Card.tsx';
import { LineChart, type Line } from './LineChart.tsx';

function lineOf({ title, curve }: Profile, side: string, stride: number): Pick<Line, 'name' | 'points'> {
  const { bytes } = curve!;
  const group = stride / curve!.stride;
  return {
    name: `${side}: ${title}, peak ${formatBytes(max(bytes)!)}`,
    points: range(0, bytes.length, group).map((first) => [
      first * curve!.stride,
      max(bytes.slice(first, first + group))!,
    ]),
  };
}

/** Two runs' memory in use, one over the other. */
export function RunCurves({ before, after }: { before: Profile; after: Profile }) {
  if (!before.curve || !after.curve) return null;
  const stride = Math.max(before.curve.stride, after.curve.stride);
  const lines: Line[] = [
    { ...lineOf(before, 'Before', stride), colour: 'var(--series-other)', look: 'filled' },
    { ...lineOf(after, 'After', stride), colour: 'var(--accent)' },
  ];
  return (
    <Card title="Both runs">
      <LineChart label="Memory in use in both runs" lines={lines} unit="Allocation" stepped />
    </Card>
  );
}
