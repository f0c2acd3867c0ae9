import { Catalog } from '../catalog.ts';
import { NO_STACK, type Frame, type StackId, type StreamId, type Time, type TraceEvent } from '../events.ts';
import type { Line, StreamNumber } from './edit.ts';

/** A moment at which the program is known to be somewhere. */
export interface Call {
  time: Time;
  stack: StackId;
}

const isAt = (frame: Frame | null, { file, line, lastLine = line }: Line): boolean =>
  frame?.file === file && frame.line !== null && frame.line >= line && frame.line <= lastLine;

/** Finds the lines and streams that edits name among what a process has declared so far. */
export class Program {
  readonly #catalog = new Catalog();
  readonly #streams: StreamId[] = [];
  readonly #destroyed = new Set<StreamId>();
  #lastUnused = 0;

  see(event: TraceEvent): void {
    if (event.type === 'frame') this.#catalog.declare(event);
    else if (event.type === 'stack') this.#catalog.declare(this.#catalog.withoutKernelStub(event));
    else if (event.type === 'stream') this.#streams.push(event.id);
    else if (event.type === 'destroy' && event.what === 'stream') this.#destroyed.add(event.id);
  }

  /** Undefined before the stream is made and after it is destroyed. */
  stream(number: StreamNumber): StreamId | undefined {
    const id = this.#streams[number - 1];
    return id === undefined || this.#destroyed.has(id) ? undefined : id;
  }

  /** A recording's ids are positive. */
  unusedStreamId(): StreamId {
    return --this.#lastUnused;
  }

  blames(stack: StackId, line: Line): boolean {
    return isAt(this.#catalog.site(stack), line);
  }

  /**
   * Makes a test, to be given every event, for the call with which a line begins to run. The line may be any frame of
   * the call's stack. A loop that calls nothing else between its rounds looks like one run of the line.
   */
  beginnings(line: Line): (event: TraceEvent) => Call | undefined {
    const routes = new Map<StackId, string | null>();
    let current: string | null = null;
    return (event) => {
      if (!('time' in event && 'stack' in event) || event.stack === NO_STACK) return undefined;
      let route = routes.get(event.stack);
      if (route === undefined) routes.set(event.stack, (route = this.#routeTo(line, event.stack)));
      const begins = route !== null && route !== current;
      current = route;
      return begins ? event : undefined;
    };
  }

  /** The callers through which a stack reaches a line; null if it does not. */
  #routeTo(line: Line, stack: StackId): string | null {
    const frames = this.#catalog.frames(stack);
    const depth = frames.findLastIndex((frame) => isAt(frame, line));
    return depth < 0 ? null : JSON.stringify(frames.slice(depth + 1).map((frame) => [frame.file, frame.line]));
  }
}
