// Puts growth into words, with what to do.
import { sumOf } from '../sum.ts';
import { formatBytes, plural } from '../units.ts';
import type { Conclusion, LeakExplanation, Steps } from './answers.ts';
import { asSubject, hasHistory, type History, inProse, isUnplaced } from './call-sites.ts';
import { recordAdvice } from './record-advice.ts';

export function concludeGrowth(found: Omit<LeakExplanation, keyof Conclusion>, history: History): Conclusion {
  const { steps, leaks, negligible, growingBuffers } = found;
  if (!steps) {
    const single = !history.sees.lifetimes || !hasHistory(history);
    return {
      verdict: `Leaks were not checked: ${single ? 'the trace does not follow blocks over time' : 'no run of repeating steps was found'}.`,
      advice: [
        history.sees.lifetimes
          ? 'Record at least four steps with stacks, or mark each with a range whose name contains "step".'
          : recordAdvice(),
      ],
    };
  }
  const over = ({ count, foundBy, marker }: Steps) =>
    `${plural(count, 'step')} (${foundBy === 'annotation' ? `marked by ${marker}` : `each a visit to ${marker}`})`;
  const regrowth = growingBuffers
    .slice(0, 1)
    .map(
      (buffer) =>
        `${asSubject(buffer.name)} replaces its block with a larger one, by ${formatBytes(buffer.bytesPerStep)} a step. A key-value cache does that by design; otherwise preallocate it or collect the pieces on the host.`,
    );
  const isTorch = [...history.pools.values()].some(({ allocator }) => allocator === 'pytorch');
  const pool = isTorch ? "PyTorch's allocator" : 'the pool';
  const [first] = leaks;
  if (!first) {
    const [slow] = negligible;
    // Only a recording sees the driver's own allocations beside a pool.
    const seesAll = !history.pooled || history.sees.accesses;
    const none = seesAll ? 'No leak' : `No leak inside ${pool}`;
    const verdict = slow
      ? `${none} that matters over ${over(slow.steps)}: ${inProse(slow.name)} keeps only ${formatBytes(slow.bytesPerStep)} a step.`
      : `${none}: no call site piles up blocks over ${over(steps)}.`;
    if (seesAll) return { verdict, advice: regrowth };
    return {
      verdict: `${verdict} The trace does not show memory outside it.`,
      advice: [
        ...regrowth,
        `If \`nvidia-smi\` shows growth, the leak is outside ${pool}, as in an extension that calls \`cudaMalloc\`. \`memlane record -- COMMAND\` names its line.`,
      ],
    };
  }
  const others =
    leaks.length > 1
      ? ` With ${plural(leaks.length - 1, 'more site')}, that is ${formatBytes(sumOf(leaks, (leak) => leak.bytesPerStep))} a step.`
      : '';
  const rate = `${formatBytes(first.bytesPerStep)} a step`;
  if (first.kind === 'stream-caches') {
    return {
      verdict: `Reserved memory grows by ${rate} over ${over(first.steps)}: ${inProse(first.name)} allocates on a new stream each time, and each stream has its own cache. Those caches keep ${formatBytes(first.bytes)}.${others}`,
      advice: [
        `Make the stream for ${inProse(first.name)} once, outside the loop, and use it in every step.`,
        ...regrowth,
      ],
    };
  }
  if (first.kind === 'outside-pool') {
    return {
      verdict: `${asSubject(first.name)} leaks ${rate} outside ${pool} over ${over(first.steps)}.${others}`,
      advice: [
        `It comes straight from the driver, so the pool's counters miss it and emptying its cache cannot help. Release what ${inProse(first.name)} creates, or create it once.`,
        ...regrowth,
      ],
    };
  }
  const keepsGraph = leaks.some((leak) => leak.role === 'forward');
  const freeing =
    history.pools.size === 0
      ? 'Free it in the step that allocates it.'
      : `Drop it, or keep ${isTorch ? '`.item()` or `.detach().cpu()`' : 'a copy on the host'} instead.`;
  return {
    verdict: `${asSubject(first.name)} leaks ${rate} over ${over(first.steps)}.${others}`,
    advice: [
      ...(keepsGraph
        ? [
            'Tensors from the forward pass outlive their step. Look for an output or a loss that is stored or summed without `.detach()`, or evaluation without `torch.no_grad()`.',
          ]
        : []),
      isUnplaced(first) && first.role === 'other'
        ? recordAdvice()
        : `Find the list, dictionary or attribute that keeps what ${inProse(first.name)} allocates. ${freeing}`,
      ...regrowth,
    ],
  };
}
