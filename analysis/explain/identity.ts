// What makes a call site or a finding "the same" after code has moved or been installed elsewhere.
import type { Frame } from '../events.ts';

/** A frame, with its line's text where the trace holds it. */
export type Site = Pick<Frame, 'file' | 'line' | 'function'> & { source?: string | null };

interface FindingEnd {
  operation: string;
  site: Site | null;
}

export interface IdentifiableFinding {
  kind: string;
  earlier: FindingEnd;
  later: FindingEnd;
}

/** The path inside an installed package, else the file's name. Notebook cells, renamed at every run, are one file. */
export function portableFile(file: string): string {
  const path = file.replaceAll('\\', '/');
  if (/\/ipykernel_\d+\/|^<ipython-input-/.test(path)) return '<notebook>';
  return /^.*\/(?:site|dist)-packages\/(.+)$/.exec(path)?.[1] ?? path.slice(path.lastIndexOf('/') + 1);
}

/** A line's code, whatever its spacing and trailing comment. */
export function codeOf(site: Site): string {
  return (site.source ?? '').replace(/\s(?:#|\/\/)\s.*/, '').replace(/\s+/g, '');
}

/** Holds no folder and no line number. Without source text, the lines of one function share it. */
export function siteIdentity(site: Site | null): string {
  return site ? `${portableFile(site.file)}:${site.function}:${codeOf(site)}` : '';
}

/** Several findings can share an identity, so compare lists with `compareByIdentity`. */
export function findingIdentity({ kind, earlier, later }: IdentifiableFinding): string {
  // Kernel names change with the card and the library, so they stand in only for missing source text.
  const end = ({ site, operation }: FindingEnd) => siteIdentity(site) + (site && codeOf(site) ? '' : operation);
  return [kind, end(earlier), end(later)].join(' | ');
}

/** Holds no function's name where there is source text, and is the same in either style of quotes. */
function codeIdentity({ site, operation }: FindingEnd): string {
  const code = site ? codeOf(site).replaceAll("'", '"') : '';
  return site && code ? `${portableFile(site.file)}:${code}` : siteIdentity(site) + operation;
}

/** A missing order is known by the line at which it belongs, whichever lines suffer from it. */
export function causeIdentity(finding: IdentifiableFinding & { cause: { site: Site | null } | null }): string {
  const { kind, earlier, later, cause } = finding;
  if (cause === null) return findingIdentity(finding);
  if (cause.site && codeOf(cause.site)) return `missing order | ${codeIdentity({ site: cause.site, operation: '' })}`;
  return [kind, codeIdentity(earlier), codeIdentity(later)].join(' | ');
}

/** Pairs equal identities one for one, so that a second finding like a known one is still new. */
export function compareByIdentity<T extends { identity: string }, U extends { identity: string }>(
  before: readonly T[],
  after: readonly U[],
): { added: U[]; resolved: T[]; kept: U[] } {
  const unpaired = Map.groupBy(before, (item) => item.identity);
  const added: U[] = [];
  const kept: U[] = [];
  for (const item of after) (unpaired.get(item.identity)?.shift() ? kept : added).push(item);
  return { added, resolved: [...unpaired.values()].flat(), kept };
}
