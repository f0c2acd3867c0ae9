import type { FindingView, Overview } from '../../db/queries/trace-source.ts';
import { streamName } from './devices.ts';

const NO_BREAK = '\u00a0';

/** "side (stream 1)". The number stays, since one name may stand for several streams and SQL knows only the number. */
export function withStreamVariables(overview: Overview, variables: Record<number, string | undefined>): Overview {
  const named = (stream: number | null, name: string) =>
    stream !== null && variables[stream] ? `${variables[stream]} (${name.replace(' ', NO_BREAK)})` : name;
  return {
    ...overview,
    streams: overview.streams.map((stream) => ({ ...stream, name: named(stream.id, stream.name) })),
    lanes: overview.lanes.map((lane) => ({ ...lane, name: named(lane.stream, lane.name) })),
  };
}

/** A side's own name for its stream may add the GPU, so it gives way only to one that has a variable. */
export function withStreamNames(finding: FindingView, overview: Overview): FindingView {
  const [earlier, later] = [finding.earlier, finding.later].map((side) => {
    const name = streamName(overview, side.streamId);
    return name && !side.stream.startsWith(name) ? { ...side, stream: name } : side;
  });
  return { ...finding, earlier: earlier!, later: later! };
}
