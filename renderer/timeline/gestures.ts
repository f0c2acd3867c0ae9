// Dragging, wheel and pinch on the lanes.
import { scaleLinear, select, zoom, zoomIdentity, type D3ZoomEvent } from 'd3';
import { panBytes, runAction, zoomBytes } from '../state/commands.ts';
import type { Trace } from '../state/context.ts';
import { isZoomed } from '../state/store.ts';
import { panRange, SHORTEST_WINDOW, spanOf } from '../state/time-window.ts';
import { trackAt } from './hit-test.ts';
import { laneArea, type Scene } from './scene.ts';

export interface GestureTarget {
  canvas: HTMLCanvasElement;
  scroller: HTMLElement;
  trace(): Trace;
  scene(): Scene | undefined;
}

/** The lane with blocks at a height of the canvas, and how far up it that is. */
export function laneAt(scene: Scene | undefined, y: number): { lane: number; up: number; height: number } | undefined {
  const row = scene && trackAt(scene, y)?.row;
  if (!scene || row?.type !== 'lane' || row.lane.blocks === 0) return undefined;
  const area = laneArea(scene, row);
  return { lane: row.lane.id, up: Math.min(Math.max(1 - (y - area.y) / area.height, 0), 1), height: area.height };
}

/** Doublings of the zoom for a wheel event. A pinch arrives as many small ones with Ctrl held. */
function wheelDoublings(event: WheelEvent): number {
  const perUnit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? (event.ctrlKey ? 0.02 : 0.004) : 0.15;
  return Math.min(Math.max(-event.deltaY * perUnit, -0.5), 0.5);
}

const isSideways = (event: WheelEvent): boolean => event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);

/** Gives the function that detaches them. */
export function attachGestures({ canvas, scroller, trace, scene }: GestureTarget): () => void {
  const { store } = trace();
  const selection = select(canvas);
  const wholeScale = () => scaleLinear([0, store.getState().limits.to], [0, canvas.clientWidth]);
  let dragged: ReturnType<typeof laneAt>;
  let syncing = false;

  // A plain wheel scrolls the lanes where they overflow, and zooms where they do not.
  const zoomsTime = (event: WheelEvent) =>
    event.ctrlKey ||
    event.metaKey ||
    (!event.altKey && !isSideways(event) && scroller.scrollHeight <= scroller.clientHeight);

  const behaviour = zoom<HTMLCanvasElement, unknown>()
    .clickDistance(4)
    .wheelDelta(wheelDoublings)
    .filter((event: MouseEvent) => (event instanceof WheelEvent ? zoomsTime(event) : !event.button))
    .on('zoom', ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      if (syncing) return;
      const [from, to] = transform.rescaleX(wholeScale()).domain() as [number, number];
      store.getState().setView({ from, to });
      if (sourceEvent?.type !== 'mousemove') return;
      if (dragged && store.getState().laneBytes[dragged.lane]) {
        panBytes(trace(), dragged.lane, sourceEvent.movementY / dragged.height);
      } else {
        scroller.scrollTop -= sourceEvent.movementY;
      }
    });

  /** Keys, the brush and resizing move the window too, so each gesture starts from the store's. */
  function sync() {
    const { view, limits } = store.getState();
    const transform = zoomIdentity.scale(spanOf(limits) / spanOf(view)).translate(-wholeScale()(view.from), 0);
    behaviour.scaleExtent([1, spanOf(limits) / SHORTEST_WINDOW]).translateExtent([
      [0, -Infinity],
      [canvas.clientWidth, Infinity],
    ]);
    syncing = true;
    behaviour.transform(selection, transform);
    syncing = false;
  }

  function onWheel(event: WheelEvent) {
    if (zoomsTime(event)) {
      event.preventDefault();
      // With no more time to show, the wheel brings the addresses back.
      if (event.deltaY > 0 && !isZoomed(store.getState())) runAction(trace(), 'zoom-fit');
      sync();
    } else if (event.altKey) {
      event.preventDefault();
      const at = laneAt(scene(), event.offsetY);
      if (at) zoomBytes(trace(), at.lane, 4 ** wheelDoublings(event), at.up);
    } else if (isSideways(event)) {
      event.preventDefault();
      const { view, setView } = store.getState();
      setView(panRange(view, (event.deltaX || event.deltaY) / canvas.clientWidth));
    }
  }

  selection
    .on('wheel.lanes', onWheel, { passive: false })
    .on('pointerdown.lanes', (event: PointerEvent) => {
      dragged = laneAt(scene(), event.offsetY);
      sync();
    })
    .call(behaviour)
    .on('dblclick.zoom', null);
  return () => void selection.on('.zoom', null).on('.lanes', null);
}
