import { max, sum } from 'd3';
import type { LevelsAt } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { findProcess } from '../state/devices.ts';
import { formatBytes, formatShare, plural } from '../ui/format.ts';
import { HOLDING_ORDER, HOLDINGS } from './holdings.ts';
import type { MappedSegment } from './segments.ts';

interface AddressTotalsProps {
  process: number;
  segments: MappedSegment[];
  levels: LevelsAt;
}

/** What is reserved and free. A profiler gives the reserved level without its segments, so that the holes are unknown. */
export function AddressTotals({ process, segments, levels }: AddressTotalsProps) {
  const { overview } = useTrace();
  const reserved = segments.filter(({ outside }) => !outside);
  const total = sum(reserved, (segment) => segment.size);
  const seesReserved = findProcess(overview, process)?.sees.reservedSizes;
  if (!seesReserved || (levels.exact && total !== levels.reserved)) {
    return (
      <>
        {seesReserved && levels.reserved > 0 && (
          <span>
            <strong>{formatBytes(levels.reserved)}</strong> reserved
          </span>
        )}
        <span>This trace does not list the segments, so the holes between its blocks are unknown.</span>
      </>
    );
  }
  const free = sum(segments, (segment) => segment.freeBytes);
  const others = HOLDING_ORDER.map((held) => ({
    ...HOLDINGS[held],
    bytes: sum(segments, ({ outside, size }) => (outside === held ? size : 0)),
  })).filter(({ bytes }) => bytes > 0);
  return (
    <>
      <span>
        <strong>{formatBytes(total)}</strong> reserved in {plural(reserved.length, 'segment')}
      </span>
      <span>
        <strong>{formatBytes(free)}</strong> free ({formatShare(free, total)})
      </span>
      <span>
        largest hole <strong>{formatBytes(max(segments, (segment) => segment.largestHole) ?? 0)}</strong>
      </span>
      {others.map(({ name, meaning, bytes }) => (
        <span key={name} title={meaning}>
          <strong>{formatBytes(bytes)}</strong> {name.toLowerCase()}
        </span>
      ))}
    </>
  );
}
