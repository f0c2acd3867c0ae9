// Annotations, operators, and work as a GPU ran it.
import { findsName, readSearchText } from '../../db/queries/search-text.ts';
import { isHost } from '../state/devices.ts';
import { fillFitted, type Context } from '../ui/canvas.ts';
import { depthsIn, type Row } from './rows.ts';
import { inWindow, rangeBox, type Scene, type Track } from './scene.ts';

/** In pixels. A narrower range is a tick, in a stronger colour. */
const TICK_WIDTH = 4;

function colourOf({ palette: { series } }: Scene, row: Row): string {
  if (row.type !== 'activities') return series[7]!;
  return series[isHost(row.track) ? 0 : 2]!;
}

export function drawRanges(context: Context, scene: Scene, row: Row, ranges: NonNullable<Track['ranges']>): void {
  const { palette } = scene;
  const [text, depths] = [readSearchText(scene.state.filter.stackText), depthsIn(row)];
  const inSight = ranges.filter((range) => inWindow(scene, range.from, range.to));
  const found = inSight.filter(({ name }) => findsName(text, name));
  context.font = `11px ${palette.font}`;
  for (const [some, colour, strength] of [
    [inSight.filter(({ depth }) => depth < depths), colourOf(scene, row), 0.3],
    [found, palette.series[1]!, 1],
  ] as const) {
    for (const range of some) {
      // A match beneath the rows in sight shows in the last of them.
      const box = rangeBox(scene, row, { ...range, depth: Math.min(range.depth, depths - 1) });
      context.globalAlpha = box.width < TICK_WIDTH ? Math.max(strength, 0.75) : strength;
      context.fillStyle = colour;
      context.fillRect(box.x, box.y, box.width, box.height);
      context.globalAlpha = 1;
      context.fillStyle = some === found ? palette['on-series'] : palette.text;
      const x = Math.max(box.x, 0) + 4;
      if (box.width > 30) fillFitted(context, range.name, x, box.y + box.height / 2 + 0.5, box.x + box.width - x - 3);
    }
  }
}
