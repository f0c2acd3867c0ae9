import { least } from 'd3';
import { useEffect, useRef, useState, type KeyboardEvent, type MouseEvent } from 'react';
import { BlockTooltip } from '../blocks/BlockTooltip.tsx';
import type { ColourScheme } from '../blocks/colouring.ts';
import { useSelectedBlockId } from '../selection/useSelectedBlock.ts';
import { useTrace } from '../state/context.ts';
import { beginFrame, hatch, outline, type Box } from '../ui/canvas.ts';
import { formatBytes, plural } from '../ui/format.ts';
import { usePalette } from '../ui/palette.ts';
import { Tooltip, type ScreenPoint } from '../ui/Tooltip.tsx';
import { blockBeside, type MappedSegment, type Piece } from './segments.ts';

const HEIGHT = 20;

function boxOf({ offset, size }: Piece, segment: MappedSegment, width: number): Box {
  const x = Math.min(Math.round((offset / segment.size) * width), width - 1);
  return { x, y: 0, width: Math.max(Math.round(((offset + size) / segment.size) * width) - x, 1), height: HEIGHT };
}

interface SegmentBarProps {
  segment: MappedSegment;
  width: number;
  colours: ColourScheme;
  /** The blocks that pass the filter, when there is one. The rest fade. */
  lit: Set<number> | undefined;
}

/** One segment's blocks and holes, from its first byte to its last. */
export function SegmentBar({ segment, width, colours, lit }: SegmentBarProps) {
  const { store } = useTrace();
  const palette = usePalette();
  const selected = useSelectedBlockId();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hover, setHover] = useState<{ piece: Piece; at: ScreenPoint }>();

  useEffect(() => {
    const context = beginFrame(canvas.current!, width, HEIGHT);
    context.font = `11px ${palette.font}`;
    for (const piece of segment.pieces) {
      const { block } = piece;
      const box = boxOf(piece, segment, width);
      const faded = block && lit && !lit.has(block.id);
      if (block) {
        const colour = colours.colourOf({ ...segment, ...block });
        context.globalAlpha = faded ? 0.22 : 1;
        context.fillStyle = block.pendingFree ? hatch(context, colour) : colour;
        context.fillRect(box.x, 0, box.width > 3 && box.x + box.width < width ? box.width - 1 : box.width, HEIGHT);
        context.globalAlpha = 1;
      }
      const label = box.width > 36 && `${formatBytes(piece.size)}${block ? '' : ' free'}`;
      if (!label || context.measureText(label).width > box.width - 8) continue;
      context.fillStyle = block && !faded && !block.pendingFree ? palette['on-series'] : palette['text-muted'];
      context.fillText(label, box.x + 5, HEIGHT / 2 + 0.5);
    }
    const chosen = segment.pieces.find(({ block }) => block?.id === selected);
    if (chosen) outline(context, boxOf(chosen, segment, width), palette.text, 4);
  }, [segment, width, colours, palette, selected, lit]);

  /** A block wins over the hole around it when the pointer is this near, so that thin ones can be hit. */
  function pieceAt({ nativeEvent: { offsetX } }: MouseEvent): Piece | undefined {
    return least(segment.pieces, (piece) => {
      const box = boxOf(piece, segment, width);
      return Math.max(box.x - offsetX, offsetX - box.x - box.width, 0) + (piece.block ? 0 : 2.5);
    });
  }

  const select = (id: number | undefined) => store.getState().select(id === undefined ? null : { type: 'block', id });

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    select(blockBeside(segment, selected, step)?.id);
  }

  const block = hover?.piece.block;
  return (
    <>
      <canvas
        ref={canvas}
        role="img"
        aria-label={`${plural(segment.blocks.length, 'block')}, ${formatBytes(segment.freeBytes)} free`}
        tabIndex={0}
        className="segment-bar"
        style={{ width, height: HEIGHT }}
        onKeyDown={onKeyDown}
        onClick={(event) => select(pieceAt(event)?.block?.id)}
        onMouseLeave={() => setHover(undefined)}
        onMouseMove={(event) => {
          const piece = pieceAt(event);
          setHover(piece && { piece, at: { clientX: event.clientX, clientY: event.clientY } });
        }}
      />
      {hover && (
        <Tooltip at={hover.at}>
          {block ? (
            <BlockTooltip block={{ ...segment, ...block }} />
          ) : (
            <>
              <strong>{formatBytes(hover.piece.size)} hole</strong>
              <span className="muted">Reserved by the pool, and free for a request that fits.</span>
            </>
          )}
        </Tooltip>
      )}
    </>
  );
}
