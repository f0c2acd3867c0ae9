// What a check says of memory and of the job, in one form for the terminal, Markdown and SARIF.
import { asSubject } from '../../analysis/explain/call-sites.ts';
import { ranOutOfMemory } from '../../analysis/job/ending.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import { capitalised, isExplained, oomSentences } from '../../analysis/job/words.ts';
import { baseName, formatBytes, formatChange, formatShare, plural } from '../../analysis/units.ts';
import type { StackFrame } from '../../db/queries/trace-source.ts';
import type { Overrun } from '../../service/check/budgets.ts';
import type { Regression } from '../../service/check/growth.ts';
import type { Leak } from '../../service/check/leaks.ts';
import type { StaleEntry } from '../../service/check/hazards.ts';
import type { Verdict } from '../../service/check/verdict.ts';
import { describeSite } from '../insights/print.ts';

const LINES_NAMED = 5;

export interface GateEntry {
  rule: 'out-of-memory' | 'peak-budget' | 'peak-growth' | 'leak' | 'stale-baseline';
  level: 'error' | 'warning';
  message: string;
  /** One line each. */
  details: string[];
  site: StackFrame | null;
}

const whose = ({ process, device, level }: Pick<Overrun, 'process' | 'device' | 'level'>): string =>
  level === 'pinned' ? capitalised(process) : `GPU ${device} of ${process}`;

/** Takes one level's, the highest first. */
function budgetEntry([worst, ...others]: Overrun[]): GateEntry {
  const { processes, device, level, peakBytes, budgetBytes, cardAssumed } = worst!;
  const shared = `${level === 'pinned' ? 'The host' : `GPU ${device}`}, which ${nameProcesses(processes)} share,`;
  const over = `${formatBytes(peakBytes - budgetBytes)} over the budget of ${formatBytes(budgetBytes)}`;
  const [least, noun] = [others.at(-1), level === 'pinned' ? 'host' : 'GPU'];
  return {
    rule: 'peak-budget',
    level: 'error',
    message: `${processes.length > 1 ? shared : whose(worst!)} peaked at ${formatBytes(peakBytes)} ${level}, ${over}.`,
    details: [
      cardAssumed &&
        'These logs hold no UUID, so the same host, ordinal and model are taken to mean one card. If each rank had its own, record again or check one with --rank.',
      least &&
        `Also over it: ${plural(others.length, `more ${noun}`)}, of ${nameProcesses(others.flatMap((other) => other.processes))}, at ${formatBytes(least.peakBytes)} or more.`,
    ].filter((detail) => typeof detail === 'string'),
    site: null,
  };
}

function growthEntry(regression: Regression, all: Regression[], alone: boolean): GateEntry {
  const { level, process, peakBytes, baselineBytes, allowedBytes, lines } = regression;
  const growth = peakBytes - baselineBytes;
  const share = baselineBytes > 0 ? ` (${formatShare(growth, baselineBytes)})` : '';
  const alreadyNamed = level === 'reserved' && all.some((other) => other.level === 'allocated');
  const named = alreadyNamed ? [] : lines.slice(0, LINES_NAMED);
  return {
    rule: 'peak-growth',
    level: 'error',
    message:
      `The ${level} peak${alone ? '' : ` of ${process}`} is ${formatBytes(peakBytes)}, ${formatBytes(growth)}${share} above the baseline's ` +
      `${formatBytes(baselineBytes)}. The limit is ${formatBytes(allowedBytes)}.`,
    details: [
      ...named.map((line) => `${formatChange(line.deltaBytes)} at ${describeSite(line)}`),
      ...(named.length > 0 && lines.length > named.length
        ? [`and ${plural(lines.length - named.length, 'smaller change')}`]
        : []),
      ...(level === 'reserved' && !alreadyNamed
        ? ['Live memory grew less, so the pool holds more unused: `memlane whatif` compares its settings.']
        : []),
    ],
    site: named.find(({ site }) => site)?.site ?? null,
  };
}

function leakEntry({ name, site, bytesPerStep, bytes, steps, pinned, processes }: Leak, alone: boolean): GateEntry {
  const where = alone ? '' : ` in ${nameProcesses(processes)}`;
  const message = `${asSubject(name)} holds ${formatBytes(bytesPerStep)} more${pinned ? ' pinned host memory' : ''} after every step${where}: ${formatBytes(bytes)} after ${plural(steps, 'step')}.`;
  return { rule: 'leak', level: 'error', message, details: site?.source ? [describeSite({ name, site })] : [], site };
}

function staleEntry(entries: StaleEntry[], fails: boolean): GateEntry {
  const describe = ({ kind, sites, fingerprint }: StaleEntry) => {
    const places = [...new Set(sites.map(({ file, line }) => baseName(file) + (line === null ? '' : `:${line}`)))];
    return `${kind ?? fingerprint}${places.length > 0 ? ` at ${places.slice(0, 2).join(' and ')}` : ''}`;
  };
  const [verb, pronoun] = entries.length === 1 ? ['occurs', 'it returns'] : ['occur', 'they return'];
  return {
    rule: 'stale-baseline',
    level: fails ? 'error' : 'warning',
    message: `${plural(entries.length, 'entry', 'entries')} of the baseline no longer ${verb}. Write the baseline again, or the check will pass when ${pronoun}.`,
    details: entries.map(describe),
    site: null,
  };
}

/** These come before all else. */
export function oomEntries({ job, outOfMemory, failedOn }: Verdict): GateEntry[] {
  return oomSentences({ ...job, outOfMemory }).map(({ message, first }) => ({
    rule: 'out-of-memory',
    level: first.survived && !failedOn.includes('oom') ? 'warning' : 'error',
    message,
    details: isExplained(first) ? ['`memlane explain` says why, and what would make room.'] : [],
    site: first.site,
  }));
}

export function gateEntries({ job, overBudget, regressions, leaks, staleInBaseline, failedOn }: Verdict): GateEntry[] {
  const alone = job.processes === 1;
  return [
    ...[...Map.groupBy(overBudget, ({ level }) => level).values()].map(budgetEntry),
    ...regressions.map((regression) => growthEntry(regression, regressions, alone)),
    ...leaks.map((leak) => leakEntry(leak, alone)),
    ...(staleInBaseline.length > 0 ? [staleEntry(staleInBaseline, failedOn.includes('stale-baseline'))] : []),
  ];
}

export const LEAKS_UNCHECKED = 'No run of repeating steps was found, so a leak could not show. Record more steps.';

/** Why the check fails, where its findings' errors do not say. */
export function failureSentence({ outOfMemory, overBudget, regressions, failedOn }: Verdict): string | null {
  const reasons = [
    ranOutOfMemory({ outOfMemory }) && 'the run ran out of memory',
    overBudget.length > 0 && 'a peak is over budget',
    regressions.length > 0 && 'a peak has grown',
    failedOn.length > 0 && `it meets --fail-on ${failedOn.join(',')}`,
  ].filter(Boolean);
  return reasons.length > 0 ? `The check fails: ${reasons.join('; ')}.` : null;
}
