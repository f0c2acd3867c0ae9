// The four ways to colour a block.
import { interpolateViridis, quantize, scaleLog, scaleQuantize } from 'd3';
import type { BlockSpan, Overview, Registration } from '../../db/queries/trace-source.ts';
import type { Colouring } from '../state/store.ts';
import { formatTime } from '../ui/format.ts';
import type { Palette } from '../ui/palette.ts';

export const REGISTRATION_NAMES: Record<Registration, string> = {
  device: 'Device',
  'host-allocated': 'Pinned, host-allocated',
  'stream-ordered': 'Stream-ordered',
  'host-registered': 'Pinned, host-registered',
  virtual: 'Virtual mapping',
  managed: 'Managed',
  ipc: 'IPC',
  'graph-private': 'Graph-private',
  pageable: 'Pageable',
  unknown: 'Unknown kind',
};

const REGISTRATION_ORDER = Object.keys(REGISTRATION_NAMES);

/** Viridis without its darkest part, on which labels could not be read. */
const AGE_COLOURS = quantize((t) => interpolateViridis(1 - 0.52 * t), 12);
/** The age scale runs from the trace's length down to this share of it. */
const YOUNGEST = 1e-5;

export type Colourable = Pick<BlockSpan, 'registration' | 'pool' | 'stack' | 'allocTime' | 'freeTime'>;

export interface ColourScheme {
  colourOf(block: Colourable): string;
  /** Each entry names a colour, or a run of them. */
  legend: { label: string; colours: string[] }[];
}

export function colourScheme(colouring: Colouring, overview: Overview, palette: Palette): ColourScheme {
  const other = palette['series-other'];
  const cycle = (index: number) => palette.series[index % palette.series.length]!;
  switch (colouring) {
    case 'registration': {
      const colours = new Map(REGISTRATION_ORDER.map((kind, index) => [kind, palette.series[index] ?? other]));
      return {
        colourOf: ({ registration }) => colours.get(registration) ?? other,
        legend: overview.registrations.map((kind) => ({
          label: REGISTRATION_NAMES[kind],
          colours: [colours.get(kind) ?? other],
        })),
      };
    }
    case 'pool': {
      // By name, so that the same pool has the same colour on every rank.
      const names = [...new Set(overview.pools.map((pool) => pool.name))];
      const colours = new Map(overview.pools.map((pool) => [pool.id, cycle(names.indexOf(pool.name))]));
      return {
        colourOf: ({ pool }) => (pool !== null && colours.get(pool)) || other,
        legend: [
          ...names.map((label, index) => ({ label, colours: [cycle(index)] })),
          { label: 'No pool', colours: [other] },
        ],
      };
    }
    case 'stack':
      return {
        colourOf: ({ stack }) => (stack === 0 ? other : cycle(Math.imul(stack, 0x9e3779b1) >>> 29)),
        legend: [
          { label: 'Same stack, same colour', colours: palette.series.slice(0, 8) },
          { label: 'No stack', colours: [other] },
        ],
      };
    case 'age': {
      const oldest = Math.max(overview.duration, 1 / YOUNGEST);
      const position = scaleLog([oldest * YOUNGEST, oldest], [0, 1]).clamp(true);
      const colour = scaleQuantize([0, 1], AGE_COLOURS);
      return {
        colourOf: ({ allocTime, freeTime }) => colour(position((freeTime ?? oldest) - allocTime)),
        legend: [
          { label: `Lived ${formatTime(oldest * YOUNGEST)} or less to ${formatTime(oldest)}`, colours: AGE_COLOURS },
        ],
      };
    }
  }
}
