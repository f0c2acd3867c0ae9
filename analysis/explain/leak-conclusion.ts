// Puts growth into words, with what to do.
import { formatBytes, plural } from '../units.ts';
import type { Conclusion, LeakExplanation, Steps } from './answers.ts';
import { type History, sumOf } from './call-sites.ts';

export function concludeGrowth(found: Omit<LeakExplanation, keyof Conclusion>, history: History): Conclusion {
  const { steps, leaks, negligible, growingBuffers } = found;
  if (!steps) {
    const single = !history.sees.lifetimes || history.blocks.count === history.blocks.preexisting;
    return {
      verdict: `Leaks were not checked: ${single ? 'the trace does not follow blocks over time' : 'no run of repeating steps was found'}.`,
      advice: ['Record at least four steps with stacks, or mark each with a range whose name contains "step".'],
    };
  }
  const over = ({ count, foundBy, marker }: Steps) =>
    `${plural(count, 'step')} (${foundBy === 'annotation' ? `marked by ${marker}` : `each a visit to ${marker}`})`;
  const regrowth = growingBuffers
    .slice(0, 1)
    .map(
      (buffer) =>
        `${buffer.name} replaces its block with a larger one, by ${formatBytes(buffer.bytesPerStep)} a step. A key-value cache does that by design; otherwise preallocate it or collect the pieces on the host.`,
    );
  const [first] = leaks;
  if (!first) {
    const [slow] = negligible;
    const verdict = slow
      ? `No leak that matters over ${over(slow.steps)}: ${slow.name} keeps only ${formatBytes(slow.bytesPerStep)} a step.`
      : `No leak: no call site piles up blocks over ${over(steps)}.`;
    return { verdict, advice: regrowth };
  }
  const others =
    leaks.length > 1
      ? ` With ${plural(leaks.length - 1, 'more site')}, that is ${formatBytes(sumOf(leaks, (leak) => leak.bytesPerStep))} a step.`
      : '';
  const keepsGraph = leaks.some((leak) => leak.role === 'forward');
  const freeing =
    history.pools.size === 0
      ? 'Free it in the step that allocates it.'
      : 'Drop it, or keep `.item()` or `.detach().cpu()` instead.';
  return {
    verdict: `${first.name} leaks ${formatBytes(first.bytesPerStep)} a step over ${over(first.steps)}.${others}`,
    advice: [
      ...(keepsGraph
        ? [
            'Tensors from the forward pass outlive their step. Look for an output or a loss that is stored or summed without `.detach()`, or evaluation without `torch.no_grad()`.',
          ]
        : []),
      `Find the list, dictionary or attribute that keeps what ${first.name} allocates. ${freeing}`,
      ...regrowth,
    ],
  };
}
