// Keeps the canvas in step with the store without going through React, and tells tests when it has caught up.
import type { Insights, StackedUsage } from '../../db/queries/insights/insights.ts';
import type { DrawnWindow, LaneWindow, LevelSeries, TraceSource } from '../../db/queries/trace-source.ts';
import { zoomAnchor } from '../state/commands.ts';
import { isFiltering } from '../state/filter.ts';
import { resolveInstant, type WorkspaceState, type WorkspaceStore } from '../state/store.ts';
import { clampRange, spanOf } from '../state/time-window.ts';
import { beginFrame } from '../ui/canvas.ts';
import { markFirstPaint } from '../ui/first-paint.ts';
import { frameName } from '../ui/format.ts';
import { toError } from '../ui/useQuery.ts';
import { drawScene } from './draw-scene.ts';
import { isStackable, visibleRows, type Row } from './rows.ts';
import type { Scene, Stage, Track } from './scene.ts';
import { paddedBytes, TileCache, windowsAhead, type TileRequest } from './tiles.ts';

const DRAWN_STATE = [
  'view',
  'axis',
  'stacking',
  'laneBytes',
  'filter',
  'instant',
  'device',
  'selection',
  'callSite',
] as const;

/** `waiting` while it lacks bands or matches, which come from a slower worker. */
type Gathered = Track & { fresh: boolean; waiting?: boolean };

const allFresh = (tracks: Gathered[]): boolean => tracks.every((track) => track.fresh && !track.waiting);

interface PainterOptions {
  canvas: HTMLCanvasElement;
  source: TraceSource;
  insights: Insights;
  store: WorkspaceStore;
  onError(error: Error | undefined): void;
}

export class Painter {
  /** What was last drawn. */
  scene: Scene | undefined;

  readonly #options: PainterOptions;
  readonly #root: HTMLElement;
  readonly #unsubscribe: () => void;
  readonly #lanes = new TileCache<LaneWindow>((error) => this.#settled(error));
  readonly #levels = new TileCache<LevelSeries>((error) => this.#settled(error));
  readonly #usage = new TileCache<StackedUsage>((error) => this.#settled(error));
  readonly #ranges = new TileCache<Track['ranges']>((error) => this.#settled(error));
  readonly #matches = new TileCache<number[]>((error) => this.#settled(error));
  readonly #siteNames = new Map<number, string | undefined>();
  readonly #idleSince = new Map<number, number | null>();
  #stage: Stage | undefined;
  #frame = 0;
  #movedAt: number | undefined;
  #zoomingOut = false;
  #failed = false;

  constructor(options: PainterOptions) {
    this.#options = options;
    this.#root = options.canvas.closest<HTMLElement>('[data-testid=timeline]')!;
    this.#unsubscribe = options.store.subscribe((state, previous) => {
      if (state.view !== previous.view) {
        this.#movedAt ??= performance.now();
        const growth = spanOf(state.view) / spanOf(previous.view);
        if (Math.abs(growth - 1) > 0.001) this.#zoomingOut = growth > 1;
      }
      if (DRAWN_STATE.some((key) => state[key] !== previous[key])) this.#invalidate();
    });
  }

  setStage(stage: Stage): void {
    this.#stage = stage;
    this.#invalidate();
  }

  dispose(): void {
    this.#unsubscribe();
    cancelAnimationFrame(this.#frame);
    this.#stage = undefined;
  }

  #settled(error: unknown): void {
    if (error !== undefined) {
      this.#failed = true;
      this.#options.onError(toError(error));
    }
    if (this.#root.dataset.drawn === 'fresh') this.#readAhead();
    else this.#invalidate();
  }

  #invalidate(): void {
    if (!this.#stage?.width) return;
    this.#root.dataset.drawn = 'stale';
    // Queries start now, so that their answers may be in before the frame is due.
    if (allFresh(this.#gather(this.#stage, this.#options.store.getState()))) this.#readAhead();
    this.#schedule();
  }

  /** Fetches the first of the likely next windows that is not at hand. Its arrival leads here again. */
  #readAhead(): void {
    const stage = this.#stage;
    if (!stage?.width || stage.overview.growing) return;
    const state = this.#options.store.getState();
    for (const view of windowsAhead(state.view, zoomAnchor(stage.overview, state), this.#zoomingOut)) {
      if (!allFresh(this.#gather(stage, { ...state, view: clampRange(view, state.limits) }))) return;
    }
  }

  #schedule(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#stage?.width) this.#draw(this.#stage);
    });
  }

  #gather(stage: Stage, state: WorkspaceState): Gathered[] {
    return visibleRows(stage.rows, stage.scrollTop, stage.height).map((row) => this.#track(row, stage, state));
  }

  #track(row: Row, { width, revision }: Stage, state: WorkspaceState): Gathered {
    const { source, insights } = this.#options;
    const { axis, filter, laneBytes, stacking } = state;
    // Tiles lie along the axis, and queries take times.
    const folded = axis.folds.length > 0;
    const drawn = (tile: TileRequest): DrawnWindow => ({ ...axis.timesAt(tile), pixels: tile.pixels, folded });
    const query = { track: row.key, variant: `${revision} ${folded}`, window: state.view, width };
    if (row.type === 'lane') {
      const zoomed = laneBytes[row.lane.id];
      const view = {
        lane: row.lane.id,
        bytes: zoomed && paddedBytes(zoomed),
        filter: isFiltering(filter) ? filter : undefined,
      };
      const { data, fresh } = this.#lanes.get({
        ...query,
        variant: JSON.stringify([query.variant, view]),
        fetch: (tile) => source.laneWindow({ ...drawn(tile), ...view }),
      });
      if (!filter.stackText?.trim() || row.lane.operations === 0) return { row, fresh, lane: data };
      const matches = this.#matches.get({
        ...query,
        variant: JSON.stringify([query.variant, filter]),
        fetch: (tile) => source.matchTimes({ ...drawn(tile), lane: row.lane.id, filter }),
      });
      return { row, fresh, lane: data, matches: matches.data, waiting: !matches.fresh };
    }
    if (row.type === 'activities') {
      const track = row.track.id;
      const { data, fresh } = this.#ranges.get({
        ...query,
        fetch: (tile) => source.activities({ ...drawn(tile), track }),
      });
      return { row, fresh, ranges: data };
    }
    if (row.type === 'ranges') {
      const process = row.process.id;
      const { data, fresh } = this.#ranges.get({
        ...query,
        fetch: (tile) => source.ranges({ ...drawn(tile), process }),
      });
      return { row, fresh, ranges: data };
    }
    if (row.type === 'hidden' || !row.device || (row.type === 'process' && row.open)) return { row, fresh: true };
    const { process, device } = row.device;
    const { data, fresh } = this.#levels.get({
      ...query,
      fetch: (tile) => source.levels({ ...drawn(tile), process, device }),
    });
    if (!stacking || !isStackable(row)) return { row, fresh, levels: data };
    const usage = this.#usage.get({
      ...query,
      variant: `${query.variant} ${stacking}`,
      fetch: (tile) => insights.stackedUsage({ ...drawn(tile), process, device, by: stacking }),
    });
    return { row, fresh, levels: data, usage: usage.data, waiting: !usage.fresh };
  }

  #siteName(id: number): string | undefined {
    if (id !== 0 && !this.#siteNames.has(id)) {
      this.#siteNames.set(id, undefined);
      this.#options.source.stack(id).then(
        (stack) => {
          const site = stack.find((frame) => !frame.library) ?? stack[0];
          this.#siteNames.set(id, site && frameName(site));
          this.#schedule();
        },
        (error) => this.#settled(error),
      );
    }
    return this.#siteNames.get(id);
  }

  #lastAccess(id: number): number | null {
    if (!this.#idleSince.has(id)) {
      this.#idleSince.set(id, null);
      this.#options.source.idleSince(id).then(
        (time) => {
          this.#idleSince.set(id, time);
          if (time !== null) this.#schedule();
        },
        (error) => this.#settled(error),
      );
    }
    return this.#idleSince.get(id)!;
  }

  #draw(stage: Stage): void {
    const state = this.#options.store.getState();
    const tracks = this.#gather(stage, state);
    this.scene = {
      ...stage,
      state,
      tracks,
      instant: resolveInstant(stage.overview, state.device, state.instant),
      filtering: isFiltering(state.filter),
      siteName: (id) => this.#siteName(id),
      // A recording that still grows may yet use any block.
      idleSince: (id) => (stage.overview.growing ? null : this.#lastAccess(id)),
    };
    drawScene(beginFrame(this.#options.canvas, stage.width, stage.height), this.scene);

    this.#root.dataset.window = `${state.window.from}:${state.window.to}`;
    if (tracks.every(({ fresh }) => fresh)) markFirstPaint();
    if (!allFresh(tracks)) return;
    this.#root.dataset.drawn = 'fresh';
    if (this.#movedAt !== undefined) performance.measure('memlane:window-drawn', { start: this.#movedAt });
    this.#movedAt = undefined;
    if (this.#failed) this.#options.onError(undefined);
    this.#failed = false;
  }
}
