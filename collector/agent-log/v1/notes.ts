import type { BlindSpot, NoteEvent } from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import type { Fields } from '../fields.ts';

const KINDS = ['cut-short', 'opaque-pool', 'not-checked', 'notice'] as const;

/** Format 1 tells a blind spot by its text alone. These begin the texts that its agent wrote. */
const OPENINGS: [string, BlindSpot][] = [
  ['Work queued while recording was paused', 'paused'],
  ["The work inside a graph's conditional nodes", 'graph-contents'],
  ['A graph has a node that could not be read', 'graph-contents'],
  ['A change to an executable graph', 'graph-contents'],
  ['Launches of a graph from the GPU', 'graph-contents'],
  ['Changes that the GPU made to a graph', 'graph-contents'],
  ['A graph signals or waits through memory', 'outside-signal'],
  ['A graph has host nodes', 'outside-signal'],
  ["The host waited for another process's event", 'outside-signal'],
  ['A programmatic event was taken', 'dependent-launch'],
  ['The memory that cu', 'unread-call'],
  ['NCCL is linked statically', 'unread-call'],
  ["Kernels' operands are unknown", 'unread-call'],
  ['Memory is shared with another process', 'shared-with-process'],
];

export function readNote(fields: Fields, ids: Declarations): NoteEvent {
  const event: NoteEvent = { type: 'note', kind: fields.oneOf(KINDS, 'kind of note'), text: ids.string() };
  const known = OPENINGS.find(([opening]) => event.text.startsWith(opening));
  if (known) event.blindSpot = known[1];
  return event;
}
