// Fetches padded windows at power-of-two resolution and keeps the last few, so that most frames need no query.
import type { TimeWindow } from '../../db/queries/trace-source.ts';
import { PAN_STEP, panRange, spanOf, ZOOM_STEP, zoomRange, type ByteRange } from '../state/time-window.ts';

export interface TileRequest extends TimeWindow {
  pixels: number;
}

/** A tile starts and ends on a multiple of this many buckets. */
const STEP_BUCKETS = 128;
const PADDING_STEPS = 1.7;
/** Room for the window in sight and all that are read ahead. */
const TILES_PER_TRACK = 8;
const MOST_TRACKS = 96;

/** The power of two nearest to the nanoseconds that a pixel spans. */
const bucketFor = (window: TimeWindow, width: number): number =>
  2 ** Math.max(Math.round(Math.log2(spanOf(window) / width)), 0);

export function tileFor(window: TimeWindow, width: number): TileRequest {
  const bucket = bucketFor(window, width);
  const step = bucket * STEP_BUCKETS;
  // The widest window that has this bucket, so that zooming within the level needs no query either.
  const reach = Math.max(Math.SQRT2 * bucket * width, spanOf(window)) / 2 + PADDING_STEPS * step;
  const middle = (window.from + window.to) / 2;
  const from = Math.max(Math.floor((middle - reach) / step), 0) * step;
  const to = Math.ceil((middle + reach) / step) * step;
  return { from, to, pixels: (to - from) / bucket };
}

/** Where the user may go next, starting with the way that they last zoomed. */
export function windowsAhead(window: TimeWindow, anchor: number, zoomingOut: boolean): TimeWindow[] {
  const zoomed = (steps: number) => zoomRange(window, ZOOM_STEP ** (zoomingOut ? -steps : steps), anchor);
  return [zoomed(1), panRange(window, PAN_STEP), panRange(window, -PAN_STEP), zoomed(2), zoomed(-1)];
}

/** Rounds a lane's visible bytes outwards, so that small vertical moves ask for the same range. */
export function paddedBytes(bytes: ByteRange): ByteRange {
  const step = 2 ** Math.max(Math.ceil(Math.log2(spanOf(bytes))) - 2, 0);
  return { from: Math.floor(bytes.from / step) * step, to: Math.ceil(bytes.to / step) * step };
}

interface Tile<T> extends TileRequest {
  variant: string;
  data: T;
}

interface Track<T> {
  /** The most recently used first. */
  tiles: Tile<T>[];
  fetching: boolean;
  failed: Set<string>;
}

export interface TileQuery<T> {
  track: string;
  /** All but the window that the answer depends on, such as the filter. */
  variant: string;
  window: TimeWindow;
  width: number;
  fetch(request: TileRequest): Promise<T>;
}

const covers = (tile: TimeWindow, window: TimeWindow): boolean => tile.from <= window.from && tile.to >= window.to;

export class TileCache<T> {
  readonly #tracks = new Map<string, Track<T>>();
  readonly #onSettled: (error?: unknown) => void;

  constructor(onSettled: (error?: unknown) => void) {
    this.#onSettled = onSettled;
  }

  /**
   * The best data at hand. When it is not fresh a fetch starts, unless the track has one running:
   * the windows that the user passes through meanwhile are never asked for.
   */
  get(query: TileQuery<T>): { data: T | undefined; fresh: boolean } {
    const { variant, window, width } = query;
    const track = this.#touch(query.track);
    const bucket = bucketFor(window, width);
    const covering = track.tiles.filter((tile) => tile.variant === variant && covers(tile, window));
    const exact = covering.find((tile) => spanOf(tile) / tile.pixels === bucket);
    if (exact) {
      track.tiles = [exact, ...track.tiles.filter((tile) => tile !== exact)];
      return { data: exact.data, fresh: true };
    }
    if (!track.fetching) void this.#fetch(track, query);
    return { data: (covering[0] ?? track.tiles[0])?.data, fresh: false };
  }

  #touch(key: string): Track<T> {
    const track = this.#tracks.get(key) ?? { tiles: [], fetching: false, failed: new Set() };
    this.#tracks.delete(key);
    this.#tracks.set(key, track);
    if (this.#tracks.size > MOST_TRACKS) this.#tracks.delete(this.#tracks.keys().next().value!);
    return track;
  }

  async #fetch(track: Track<T>, { variant, window, width, fetch }: TileQuery<T>): Promise<void> {
    const request = tileFor(window, width);
    const identity = JSON.stringify([variant, request]);
    if (track.failed.has(identity)) return;
    track.fetching = true;
    let failure: unknown;
    try {
      const tile = { ...request, variant, data: await fetch(request) };
      track.tiles = [tile, ...track.tiles.slice(0, TILES_PER_TRACK - 1)];
    } catch (error) {
      track.failed.add(identity);
      failure = error;
    }
    track.fetching = false;
    this.#onSettled(failure);
  }
}
