import type { Emit } from '../events.ts';
import type { Edit, Transformer } from './edit.ts';
import { addFree } from './free.ts';
import { addHold } from './hold.ts';
import { Program } from './program.ts';
import { addWait } from './wait.ts';

function transformerOf(edit: Edit, program: Program): Transformer {
  switch (edit.type) {
    case 'wait':
      return addWait(edit, program);
    case 'hold':
      return addHold(edit, program);
    case 'free':
      return addFree(edit, program);
  }
}

/** Takes one process's events, and emits those that it would have given with the edits made. */
export function withEdits(edits: readonly Edit[], emit: Emit): Emit {
  if (edits.length === 0) return emit;
  const program = new Program();
  // A hold is told at a block's free, so it has to see the frees that other edits add.
  const inOrder = edits.toSorted((a, b) => Number(a.type === 'hold') - Number(b.type === 'hold'));
  const edited = inOrder.reduceRight<Emit>((next, edit) => {
    const transform = transformerOf(edit, program);
    return (event) => transform(event).forEach((each) => next(each));
  }, emit);
  return (event) => {
    program.see(event);
    edited(event);
  };
}
