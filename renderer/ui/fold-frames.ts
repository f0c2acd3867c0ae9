import type { Stack } from '../../db/queries/trace-source.ts';

/** Splits a stack into runs of library frames and of the program's own. With none of its own, nothing folds. */
export function foldFrames(stack: Stack): { folded: boolean; frames: Stack }[] {
  const hasOwn = stack.some((frame) => !frame.library);
  // Native frames without a line, such as an event loop's, say little beside frames that have one.
  const hasLines = stack.some((frame) => !frame.library && frame.line !== null);
  const runs: { folded: boolean; frames: Stack }[] = [];
  for (const frame of stack) {
    const folded = (hasOwn && frame.library) || (hasLines && frame.line === null);
    const run = runs.at(-1);
    if (run?.folded === folded) run.frames.push(frame);
    else runs.push({ folded, frames: [frame] });
  }
  return runs;
}
