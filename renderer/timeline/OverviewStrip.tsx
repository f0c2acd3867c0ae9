import { brushX, scaleLinear, select, type D3BrushEvent } from 'd3';
import { useEffect, useRef } from 'react';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceName, findDevice, highestLevel, sameDevice } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import { beginFrame } from '../ui/canvas.ts';
import { formatTime } from '../ui/format.ts';
import { usePalette } from '../ui/palette.ts';
import { useQuery } from '../ui/useQuery.ts';
import { drawLevels } from './draw-levels.ts';

const HEIGHT = 38;
/** The brush stays this wide however far the lanes are zoomed in. */
const THINNEST_BRUSH = 4;

function Brush({ width }: { width: number }) {
  const { store } = useTrace();
  const group = useRef<SVGGElement>(null);

  useEffect(() => {
    const selection = select(group.current!);
    const scale = () => scaleLinear([0, store.getState().limits.to], [0, width]);
    let brushing = false;
    const brush = brushX().extent([
      [0, 0],
      [width, HEIGHT],
    ]);

    function show() {
      const { view, limits } = store.getState();
      const [left, right] = [scale()(view.from), scale()(view.to)];
      const grow = Math.max(THINNEST_BRUSH - (right - left), 0) / 2;
      // With the whole trace in sight there is no brush, so that a drag anywhere draws a new one.
      brush.move(selection, spanOf(view) < spanOf(limits) ? [left - grow, right + grow] : null);
    }

    brush.on('start brush end', ({ type, mode, selection: pixels, sourceEvent }: D3BrushEvent<unknown>) => {
      if (!sourceEvent) return;
      const { view, limits, setView } = store.getState();
      const [from = 0, to = 0] = ((pixels ?? []) as number[]).map((pixel) => scale().invert(pixel));
      brushing = type !== 'end';
      if (type === 'brush' && to > from) {
        const half = (mode === 'drag' ? spanOf(view) : to - from) / 2;
        setView({ from: (from + to) / 2 - half, to: (from + to) / 2 + half });
      } else if (type === 'end') {
        if (!pixels) setView(limits);
        queueMicrotask(show);
      }
    });
    selection.call(brush);
    show();
    return store.subscribe((state, previous) => {
      if (!brushing && (state.view !== previous.view || state.limits !== previous.limits)) show();
    });
  }, [store, width]);

  return (
    <svg width={width} height={HEIGHT} role="img" aria-label="Overview">
      <title>Drag to choose the part in sight; click beside it to see everything</title>
      <g ref={group} />
    </svg>
  );
}

/** The chosen device's memory over the whole trace, with a brush for the part in sight. */
export function OverviewStrip({ width }: { width: number }) {
  const { source, overview, findings, revision } = useTrace();
  const limits = useWorkspace((state) => state.limits);
  const axis = useWorkspace((state) => state.axis);
  const chosen = useWorkspace((state) => state.device);
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const device = chosen && findDevice(overview, chosen);
  const pixels = 2 ** Math.ceil(Math.log2(width));
  const { data: series } = useQuery(
    async () => chosen && source.levels({ ...chosen, ...axis.timesAt(limits), pixels, folded: axis.folds.length > 0 }),
    [source, chosen?.process, chosen?.device, axis, limits, pixels, revision],
  );

  useEffect(() => {
    const context = beginFrame(canvas.current!, width, HEIGHT);
    const x = (time: number) => (axis.positionOf(time) / limits.to) * width;
    if (device) {
      const box = { x: 0, y: 3, width, height: HEIGHT - 3 };
      const ooms = overview.ooms.filter((oom) => sameDevice(oom, device));
      drawLevels(
        context,
        { box, device, top: highestLevel(device), ooms, palette, x, labelled: false },
        series ?? undefined,
      );
    }
    for (const { later, severity } of findings.toReversed()) {
      if (later.time === null) continue;
      context.fillStyle = palette[severity === 'advice' ? 'accent' : severity];
      context.beginPath();
      context.arc(x(later.time), 5, 3, 0, 2 * Math.PI);
      context.fill();
    }
  }, [axis, device, findings, limits, overview, palette, series, width]);

  return (
    <div className="timeline-strip overview-strip">
      <div className="strip-label">
        <span>Whole trace, {formatTime(overview.duration)}</span>
        <span className="ellipsis">{device && deviceName(overview, device)}</span>
      </div>
      <div className="overview-plot" style={{ width, height: HEIGHT }}>
        <canvas ref={canvas} style={{ width, height: HEIGHT }} />
        <Brush width={width} />
      </div>
    </div>
  );
}
