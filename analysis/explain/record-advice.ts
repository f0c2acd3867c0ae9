import { baseName } from '../units.ts';
import type { SiteFrame } from './answers.ts';

/** The command that gives lines, for a source that has none. `stack` may show the program's script. */
export function recordAdvice(stack: SiteFrame[] = []): string {
  const outermost = stack.at(-1);
  const script = outermost?.function === '<module>' && !outermost.library ? baseName(outermost.file) : '';
  // A trace is untrusted, and this is pasted into a shell.
  const command = /^\w[\w.-]*\.py$/.test(script) ? `python ${script}` : 'COMMAND';
  return `To see which lines hold the memory, run \`memlane record -o run.memlane -- ${command}\`, then \`memlane explain run.memlane\`.`;
}
