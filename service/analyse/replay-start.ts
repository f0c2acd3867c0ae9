import type { Analyser } from '../../analysis/analyser.ts';
import type { OpenProcess, TraceEvent } from '../../analysis/events.ts';

/** They are held in memory, and replayed once for each edit that is tried. */
const MOST_EVENTS = 200_000;

class EnoughEvents extends Error {}

/** Groups a process's conflicts by cause. `read` reads its log again. */
export async function replayStart(analyser: Analyser, read: (open: OpenProcess) => Promise<void>): Promise<void> {
  const events: TraceEvent[] = [];
  try {
    await read(() => (event) => {
      if (events.push(event) >= MOST_EVENTS) throw new EnoughEvents();
    });
  } catch (error) {
    if (!(error instanceof EnoughEvents)) throw error;
  }
  analyser.groupByCause(events, events.length < MOST_EVENTS);
}
