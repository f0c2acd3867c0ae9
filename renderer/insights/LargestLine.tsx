import type { Owner } from '../../db/queries/insights/insights.ts';
import { topLines } from '../memory/top-lines.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { formatBytes, fullLocation } from '../ui/format.ts';
import { FrameLink } from '../ui/StackView.tsx';
import { useInsight } from './hooks.ts';

interface LargestLineProps {
  time: number;
  first: Owner | undefined;
  /** `memlane summary` gives owners only there. */
  atPeak?: boolean;
}

/** Says so where Memory's first row is not Explain's, and why. */
export function LargestLine({ time, first, atPeak }: LargestLineProps) {
  const { source, overview } = useTrace();
  const device = useWorkspace((state) => state.device);
  const { data: line, loading } = useInsight(async () => {
    const usage = device ? await source.usageByStack({ ...device, time }) : [];
    return topLines(usage.filter(({ held }) => held === 'allocated'))[0];
  }, [source, device, time]);
  // A reduced copy may lack some of a line's blocks.
  if (loading || !first || !line?.frame?.line || overview.omitted.length > 0) return null;
  const isSameLine = first.site && fullLocation(first.site) === fullLocation(line.frame);
  if (isSameLine && first.lineBytes === undefined) return null;
  return (
    <p role="note" className="muted">
      {atPeak ? (
        <>
          The Memory tab and <code>memlane summary</code> count whole lines, and put
        </>
      ) : (
        'The Memory tab counts whole lines, and at that moment puts'
      )}{' '}
      <FrameLink frame={line.frame} /> first, with {formatBytes(line.bytes)}. Here a line’s cuBLAS workspaces and
      backward pass are rows of their own, and an installed package counts as the line that calls it.
    </p>
  );
}
