import { portableFile } from '../../../analysis/explain/identity.ts';
import { baseName } from '../../../analysis/units.ts';
import type { UnseenKind, UnseenSite } from '../trace-source.ts';

/** What a pattern or a suppression file would read as syntax. */
const SPECIAL = /[\s\p{Cc}#,;:*!+@()[\]{}|^$"]/gu;

/** The line of a suppression file that accepts an open question. It needs a site. */
export function suppressionLine(kind: UnseenKind, sites: UnseenSite[]): string | null {
  const frames = sites.map(({ frame }) => frame).filter(({ file }) => file !== '');
  const site = frames.find(({ library, line }) => !library && line !== null) ?? frames[0];
  if (!site) return null;
  const portable = portableFile(site.file);
  const file = site.file.replaceAll('\\', '/').endsWith(portable) ? portable : baseName(site.file);
  return `${kind} ${file.replace(SPECIAL, '?')}${site.line === null ? '' : `:${site.line}`}`;
}
