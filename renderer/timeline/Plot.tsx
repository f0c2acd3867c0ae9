import {
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type MouseEvent,
  type RefObject,
} from 'react';
import { runAction, zoomBytes } from '../state/commands.ts';
import { useTrace, type Trace } from '../state/context.ts';
import { NO_POINTER, type WorkspaceState } from '../state/store.ts';
import { zoomRange } from '../state/time-window.ts';
import { Tooltip, type ScreenPoint } from '../ui/Tooltip.tsx';
import { attachGestures, laneAt } from './gestures.ts';
import { hitTest, type Hit, type LevelsHit } from './hit-test.ts';
import { HitTooltip } from './HitTooltip.tsx';
import { Painter } from './painter.ts';
import { pickBlock, type Direction } from './pick-block.ts';
import { isLiveAt, type Stage } from './scene.ts';

const CLICK_ZOOM = 4;

const ARROWS: Record<string, Direction> = { ArrowUp: 'up', ArrowDown: 'down', ArrowLeft: 'left', ArrowRight: 'right' };

/** Goes to the moment that the tooltip names. */
function goToMoment({ source, store }: Trace, hit: LevelsHit, go: WorkspaceState['showMemoryAt']): Promise<void> {
  const { process, device } = hit.device;
  return store.getState().inTurn(async () => {
    const time = hit.atPeak ? null : (await source.highestLevels({ process, device, ...hit.window })).time;
    return () => go(time, hit.device);
  });
}

function zoomIn({ store }: Trace): void {
  const { view, pointer, setView } = store.getState();
  setView(zoomRange(view, CLICK_ZOOM, pointer.across ?? 0.5));
}

async function click(trace: Trace, hit: Hit | undefined): Promise<void> {
  const state = trace.store.getState();
  if (hit?.type === 'levels') await goToMoment(trace, hit, state.setInstant);
  else if (hit?.type === 'block') state.select({ type: 'block', id: hit.block.id });
  else if (hit?.type === 'operation') state.select({ type: 'operation', id: hit.mark.id });
  else if (hit?.type === 'cluster') {
    zoomIn(trace);
    if (hit.thin) zoomBytes(trace, hit.lane, CLICK_ZOOM, state.pointer.up);
  } else state.select(null);
}

async function doubleClick(trace: Trace, hit: Hit | undefined): Promise<void> {
  const state = trace.store.getState();
  if (hit?.type === 'levels') await goToMoment(trace, hit, state.showMemoryAt);
  else if (hit?.type === 'block') state.zoomToBlock(hit.block);
  else if (hit?.type === 'range') state.showAround([hit.range.from, hit.range.to]);
  else if (hit?.type !== 'cluster') zoomIn(trace);
}

/** The canvas on which all rows in sight are drawn. */
export function Plot({ stage, scroller }: { stage: Stage; scroller: RefObject<HTMLElement | null> }) {
  const trace = useTrace();
  const { source, insights, store } = trace;
  const canvas = useRef<HTMLCanvasElement>(null);
  const painter = useRef<Painter>(null);
  // The first click opens the side panel, which moves the plot under the second.
  const clicked = useRef<Hit>(undefined);
  const [hover, setHover] = useState<{ hit: Hit; at: ScreenPoint }>();
  const [error, setError] = useState<Error>();
  const latestTrace = useEffectEvent(() => trace);

  useLayoutEffect(() => {
    const created = new Painter({ canvas: canvas.current!, source, insights, store, onError: setError });
    painter.current = created;
    return () => created.dispose();
  }, [source, insights, store]);
  useLayoutEffect(() => painter.current?.setStage(stage), [source, insights, store, stage]);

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
        if (state.view !== previous.view || state.laneBytes !== previous.laneBytes) setHover(undefined);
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

  function onKeyDown(event: KeyboardEvent) {
    const scene = painter.current?.scene;
    const direction = ARROWS[event.key];
    if (event.key === 'Enter') runAction(trace, 'zoom-selection');
    if (!scene || !direction || event.altKey || event.metaKey) return;
    const { selection, select, setInstant } = store.getState();
    const block = pickBlock(scene, selection?.type === 'block' ? selection.id : undefined, direction);
    // Past the last block in sight, the key scrolls the lanes.
    if (!block) return;
    event.preventDefault();
    select({ type: 'block', id: block.id });
    if (!isLiveAt(block, scene.instant)) setInstant(block.allocTime);
    store.setState({ pointer: NO_POINTER });
  }

  return (
    <div className="plot" style={{ height: stage.height }}>
      <canvas
        ref={canvas}
        role="application"
        aria-label="Lanes"
        aria-description="W and S zoom, A and D pan, the arrow keys pick a block. The Blocks table lists the same blocks."
        tabIndex={0}
        style={{ width: stage.width, height: stage.height, cursor: hover ? 'pointer' : undefined }}
        onKeyDown={onKeyDown}
        onMouseMove={onMouseMove}
        onWheel={() => setHover(undefined)}
        onMouseLeave={() => {
          setHover(undefined);
          store.setState({ pointer: NO_POINTER });
        }}
        onClick={(event) => {
          if (event.detail > 1 && clicked.current?.type !== 'cluster') return;
          clicked.current = hitAt(event);
          click(trace, clicked.current).catch(setError);
        }}
        onDoubleClick={() => doubleClick(trace, clicked.current).catch(setError)}
      />
      {error && (
        <p role="alert" className="plot-error">
          Part of the timeline could not load: {error.message}
        </p>
      )}
      {hover && (
        <Tooltip at={hover.at}>
          <HitTooltip hit={hover.hit} bandColours={stage.bandColours} />
        </Tooltip>
      )}
    </div>
  );
}
