import { ROLE_NAMES } from '../../analysis/explain/roles.ts';
import type { Cause, FindingBuffer, LinePair, Place } from '../../analysis/records.ts';
import { baseName, formatBytes } from '../../analysis/units.ts';
import { processOf } from '../ids.ts';
import { distinct } from './distinct.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { CauseView } from './trace-source.ts';

const linesOf = ({ kind, earlier, later }: LinePair) => [kind, earlier.site ?? earlier, later.site ?? later];

/** One cause, from the findings that processes share. */
export function causeView(trace: StoredTrace, group: { id: number; cause: string | null }[]): CauseView | null {
  const causes = group.flatMap(({ id, cause }): CauseView[] => {
    if (cause === null) return [];
    const { site, replayed, covers, formerly, buffers, consumer }: Cause = JSON.parse(cause);
    const withSource = (place: Place | null) => {
      const excerpt = place?.line ? trace.stacks.excerpt(place.file, place.line, processOf(id)) : null;
      return place && { ...place, source: excerpt?.lines[place.line! - excerpt.firstLine] ?? null };
    };
    const pair = ({ earlier, later, ...rest }: LinePair) => ({
      ...rest,
      earlier: { ...earlier, site: withSource(earlier.site) },
      later: { ...later, site: withSource(later.site) },
    });
    const pairs = { covers: covers.map(pair), formerly: formerly.map(pair) };
    return [{ site: withSource(site), replayed, ...pairs, buffers, consumer: withSource(consumer) }];
  });
  if (causes[0] === undefined) return null;
  const all = <T>(list: (cause: CauseView) => T[]): T[] => causes.flatMap(list);
  return {
    ...causes[0],
    replayed: causes.every(({ replayed }) => replayed),
    covers: distinct(
      all(({ covers }) => covers),
      linesOf,
    ),
    formerly: distinct(
      all(({ formerly }) => formerly),
      linesOf,
    ),
    buffers: distinct(
      all(({ buffers }) => buffers),
      ({ site }) => site,
    ),
  };
}

const lineText = ({ file, line }: Place): string => (line ? `${baseName(file)}:${line}` : baseName(file));

function describeBuffer({ variable, role, size, site }: FindingBuffer): string {
  const facts = [formatBytes(size), role !== 'other' && ROLE_NAMES[role], site && `allocated at ${lineText(site)}`];
  return `${variable ? `\`${variable}\`` : 'a buffer'} (${facts.filter(Boolean).join(', ')})`;
}

const MOST_BUFFERS_NAMED = 6;

export function describeStake(cause: CauseView | null): string | null {
  const [first, ...others] = cause?.buffers ?? [];
  if (!cause || !first) return null;
  const named = others.slice(0, MOST_BUFFERS_NAMED).map(describeBuffer);
  const rest = others.length > named.length ? `, and ${others.length - named.length} more` : '';
  return [
    `At stake is ${describeBuffer(first)}.`,
    cause.consumer && `The doubtful value is first read at ${lineText(cause.consumer)}.`,
    named.length > 0 && `The same cause covers ${named.join(', ')}${rest}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
