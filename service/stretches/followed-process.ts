import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Emit, LaunchId, Time, TraceEvent } from '../../analysis/events.ts';

const MAX_SOURCE_BYTES = 16 << 20;

function sourceLines(file: string): string[] | null {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MAX_SOURCE_BYTES ? readFileSync(file, 'utf8').split(/\r?\n/) : null;
  } catch {
    return null;
  }
}

/** Stands between a running process's log and its analysis, and notes where each stretch begins. */
export class FollowedProcess {
  /** Watched launches whose footprints have yet to come. */
  readonly awaited = new Set<LaunchId | undefined>();
  /** The time of its first event in each stretch in which it had one. */
  readonly starts = new Map<number, Time>();
  endTime: Time = 0;
  readonly #target: Emit;
  readonly #stretch: () => number;
  readonly #quoted = new Set<string>();

  constructor(target: Emit, stretch: () => number) {
    this.#target = target;
    this.#stretch = stretch;
  }

  readonly emit: Emit = (event) => {
    if ('time' in event) this.#happened(event);
    else if (event.type === 'source') this.#quoted.add(event.file);
    else if (event.type === 'frame' && event.language === 'python') this.#quote(event.file);
    this.#target(event);
  };

  stretchAt(time: Time): number | undefined {
    return [...this.starts].findLast(([, start]) => start <= time)?.[0];
  }

  #happened(event: Extract<TraceEvent, { time: Time }>): void {
    if (!this.starts.has(this.#stretch())) this.starts.set(this.#stretch(), event.time);
    this.endTime = event.time;
    if (event.type === 'footprint') this.awaited.delete(event.launch);
    else if ('watched' in event && event.watched) this.awaited.add(event.launch);
  }

  /** A log gets its excerpts only after the run. This one is the user's own, so its files are read as they stand. */
  #quote(file: string): void {
    if (this.#quoted.has(file)) return;
    this.#quoted.add(file);
    const lines = sourceLines(path.resolve(file));
    if (lines) this.#target({ type: 'source', file, firstLine: 1, lines });
  }
}
