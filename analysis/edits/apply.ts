import type { Emit } from '../events.ts';
import type { Edit } from './edit.ts';
import { addHold } from './hold.ts';
import { Program } from './program.ts';
import { addWait } from './wait.ts';

/** Takes one process's events, and emits those that it would have given with the edits made. */
export function withEdits(edits: readonly Edit[], emit: Emit): Emit {
  if (edits.length === 0) return emit;
  const program = new Program();
  const edited = edits.reduceRight<Emit>((next, edit) => {
    const transform = edit.type === 'wait' ? addWait(edit, program) : addHold(edit, program);
    return (event) => transform(event).forEach((each) => next(each));
  }, emit);
  return (event) => {
    program.see(event);
    edited(event);
  };
}
