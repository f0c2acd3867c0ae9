import type { Analyser } from '../../analysis/analyser.ts';
import { withEdits } from '../../analysis/edits/apply.ts';
import type { Edit } from '../../analysis/edits/edit.ts';
import type { OpenProcess, TraceEvent } from '../../analysis/events.ts';

/** They are held in memory, and replayed once for each edit that is tried. */
const MOST_EVENTS = 200_000;

class EnoughEvents extends Error {}

/** Groups a process's conflicts by cause. `read` reads its log again; `edits` are those that it was analysed with. */
export async function replayStart(
  analyser: Analyser,
  read: (open: OpenProcess) => Promise<void>,
  edits: Edit[] = [],
): Promise<void> {
  const events: TraceEvent[] = [];
  try {
    await read(() =>
      withEdits(edits, (event) => {
        if (events.push(event) >= MOST_EVENTS) throw new EnoughEvents();
      }),
    );
  } catch (error) {
    if (!(error instanceof EnoughEvents)) throw error;
  }
  analyser.groupByCause(events, events.length < MOST_EVENTS);
}
