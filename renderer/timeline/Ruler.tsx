import { axisTop, scaleLinear, select } from 'd3';
import { useLayoutEffect, useRef, type KeyboardEvent, type PointerEvent } from 'react';
import { runAction } from '../state/commands.ts';
import { useInstant, useTrace, useWorkspace } from '../state/context.ts';
import { spanOf } from '../state/time-window.ts';
import { formatMoment, formatTime } from '../ui/format.ts';
import { timeTicks } from './ticks.ts';

const HEIGHT = 22;
/** A label this near the right edge would be cut off. */
const LABEL_ROOM = 56;

/** The time axis, along which the instant is dragged. */
export function Ruler({ width, showInstant }: { width: number; showInstant: boolean }) {
  const trace = useTrace();
  const { overview, store } = trace;
  const window = useWorkspace((state) => state.window);
  const view = useWorkspace((state) => state.view);
  const axis = useWorkspace((state) => state.axis);
  const instant = useInstant()?.time ?? 0;
  const ticks = useRef<SVGGElement>(null);
  const handle = useRef<HTMLDivElement>(null);
  const scale = scaleLinear([view.from, view.to], [0, width]).clamp(true);
  const x = (time: number) => scale(axis.positionOf(time));
  const { times, origin, label } = timeTicks(window, width, axis);

  useLayoutEffect(() => {
    const draw = axisTop<number>(scale)
      .tickValues(times.map((time) => axis.positionOf(time)))
      .tickFormat((at, index) => (scale(at) > width - LABEL_ROOM ? '' : label(times[index]!)))
      .tickSize(HEIGHT / 2)
      .tickPadding(-HEIGHT / 4 - 1);
    // What is left of a label beside the instant's handle would read as another time.
    const covered = handle.current?.getBoundingClientRect();
    select(ticks.current!)
      .call(draw)
      .selectAll<SVGTextElement, number>('text')
      .attr('x', 4)
      .attr('visibility', (_, index, labels) => {
        if (!covered) return null;
        const { left, right } = labels[index]!.getBoundingClientRect();
        return left < covered.right + 4 && right > covered.left - 4 ? 'hidden' : null;
      });
  });

  function drag(event: PointerEvent) {
    if (event.type === 'pointerdown') event.currentTarget.setPointerCapture(event.pointerId);
    else if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const time = axis.timeAt(scale.invert(event.clientX - event.currentTarget.getBoundingClientRect().left));
    store.getState().setInstant(Math.min(time, overview.duration));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowLeft') runAction(trace, 'instant-earlier');
    else if (event.key === 'ArrowRight') runAction(trace, 'instant-later');
    else if (event.key === 'Home') store.getState().setInstant(0);
    else if (event.key === 'End') store.getState().setInstant(overview.duration);
    else return;
    event.preventDefault();
  }

  const handleX = x(instant);
  const outside = instant < window.from || instant > window.to;
  return (
    <div className="timeline-strip ruler">
      <div
        className="strip-label"
        title="Calls are drawn when the host made them. Rows of GPU time show when work ran, where the trace tells"
      >
        <span>Host time</span>
        {origin > 0 && <span className="number">{formatTime(origin, 1)}</span>}
      </div>
      <div
        className={showInstant ? 'ruler-track ruler-draggable' : 'ruler-track'}
        style={{ width }}
        onPointerDown={showInstant ? drag : undefined}
        onPointerMove={drag}
      >
        <svg width={width} height={HEIGHT} aria-hidden>
          <g ref={ticks} transform={`translate(0,${HEIGHT})`} />
          {axis.folds
            .filter(({ from, to }) => to > window.from && from < window.to)
            .map((fold) => (
              <rect
                key={fold.from}
                className="ruler-fold"
                x={x(fold.from)}
                width={x(fold.to) - x(fold.from)}
                y={HEIGHT - 3}
                height={3}
              >
                <title>{formatTime(spanOf(fold))} of idle time, folded</title>
              </rect>
            ))}
        </svg>
        {showInstant && (
          <div
            ref={handle}
            role="slider"
            aria-label="Instant"
            aria-valuemin={0}
            aria-valuemax={overview.duration}
            aria-valuenow={instant}
            aria-valuetext={formatMoment(instant)}
            tabIndex={0}
            title="The instant that the Memory tab shows. Drag to move it."
            className={outside ? 'instant instant-outside' : 'instant'}
            style={{ left: handleX, translate: `clamp(${-handleX}px, -50%, ${width - handleX}px - 100%)` }}
            onKeyDown={onKeyDown}
          >
            {instant < window.from && '‹ '}
            {formatMoment(instant)}
            {instant > window.to && ' ›'}
          </div>
        )}
      </div>
    </div>
  );
}
