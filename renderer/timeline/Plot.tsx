import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState, type MouseEvent, type RefObject } from 'react';
import { zoomBytes } from '../state/commands.ts';
import { useTrace, type Trace } from '../state/context.ts';
import { NO_POINTER, type WorkspaceState } from '../state/store.ts';
import { windowAround, zoomRange } from '../state/time-window.ts';
import { Tooltip, type ScreenPoint } from '../ui/Tooltip.tsx';
import { attachGestures, laneAt } from './gestures.ts';
import { hitTest, type Hit } from './hit-test.ts';
import { HitTooltip } from './HitTooltip.tsx';
import { Painter } from './painter.ts';
import type { Stage } from './scene.ts';

const CLICK_ZOOM = 4;

function click(trace: Trace, hit: Hit | undefined): void {
  const state = trace.store.getState();
  if (hit?.type === 'levels') state.setInstant(hit.time, hit.device);
  else if (hit?.type === 'block') state.select({ type: 'block', id: hit.block.id });
  else if (hit?.type === 'operation') state.select({ type: 'operation', id: hit.mark.id });
  else if (hit?.type === 'cluster') {
    state.setWindow(zoomRange(state.window, CLICK_ZOOM, state.pointer.across));
    if (hit.thin) zoomBytes(trace, hit.lane, CLICK_ZOOM, state.pointer.up);
  } else state.select(null);
}

function doubleClick(state: WorkspaceState, hit: Hit | undefined): void {
  if (hit?.type === 'levels') state.showMemoryAt(hit.time, hit.device);
  else if (hit?.type === 'block') state.zoomToBlock(hit.block);
  else if (hit?.type === 'range') state.setWindow(windowAround([hit.range.from, hit.range.to])!);
  else if (hit?.type !== 'cluster') state.setWindow(zoomRange(state.window, CLICK_ZOOM, state.pointer.across));
}

/** The canvas on which all rows in sight are drawn. */
export function Plot({ stage, scroller }: { stage: Stage; scroller: RefObject<HTMLElement | null> }) {
  const trace = useTrace();
  const { source, store } = trace;
  const canvas = useRef<HTMLCanvasElement>(null);
  const painter = useRef<Painter>(null);
  // The first click opens the side panel, which moves the plot under the second.
  const clicked = useRef<Hit>(undefined);
  const [hover, setHover] = useState<{ hit: Hit; at: ScreenPoint }>();
  const [error, setError] = useState<Error>();
  const latestTrace = useEffectEvent(() => trace);

  useLayoutEffect(() => {
    const created = new Painter({ canvas: canvas.current!, source, store, onError: setError });
    painter.current = created;
    return () => created.dispose();
  }, [source, store]);
  useLayoutEffect(() => painter.current?.setStage(stage), [source, store, stage]);

  useEffect(
    () =>
      attachGestures({
        canvas: canvas.current!,
        scroller: scroller.current!,
        trace: () => latestTrace(),
        scene: () => painter.current?.scene,
      }),
    [scroller, store],
  );
  useEffect(
    () =>
      store.subscribe((state, previous) => {
        if (state.window !== previous.window || state.laneBytes !== previous.laneBytes) setHover(undefined);
      }),
    [store],
  );

  function hitAt({ nativeEvent: { offsetX: x, offsetY: y } }: MouseEvent): Hit | undefined {
    const scene = painter.current?.scene;
    return scene && hitTest(scene, { x, y });
  }

  function onMouseMove(event: MouseEvent) {
    const { offsetX, offsetY, clientX, clientY } = event.nativeEvent;
    const { lane = null, up = 0.5 } = laneAt(painter.current?.scene, offsetY) ?? {};
    store.setState({ pointer: { across: offsetX / stage.width, lane, up } });
    const hit = hitAt(event);
    setHover(hit && { hit, at: { clientX, clientY } });
  }

  return (
    <div className="plot" style={{ height: stage.height }}>
      <canvas
        ref={canvas}
        role="application"
        aria-label="Lanes"
        aria-description="W and S zoom, A and D pan. The Blocks table lists the same blocks."
        tabIndex={0}
        style={{ width: stage.width, height: stage.height, cursor: hover ? 'pointer' : undefined }}
        onMouseMove={onMouseMove}
        onWheel={() => setHover(undefined)}
        onMouseLeave={() => {
          setHover(undefined);
          store.setState({ pointer: NO_POINTER });
        }}
        onClick={(event) => {
          if (event.detail > 1 && clicked.current?.type !== 'cluster') return;
          clicked.current = hitAt(event);
          click(trace, clicked.current);
        }}
        onDoubleClick={() => doubleClick(store.getState(), clicked.current)}
      />
      {error && (
        <p role="alert" className="plot-error">
          Part of the timeline could not load: {error.message}
        </p>
      )}
      {hover && (
        <Tooltip at={hover.at}>
          <HitTooltip hit={hover.hit} />
        </Tooltip>
      )}
    </div>
  );
}
