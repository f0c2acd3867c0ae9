import { portableFile } from '../../../analysis/explain/identity.ts';
import { baseName } from '../../../analysis/units.ts';
import type { StackFrame, UnseenKind, UnseenSite } from '../trace-source.ts';

/** What a pattern or a suppression file would read as syntax. */
const SPECIAL = /[\s\p{Cc}#,;:*!+@()[\]{}|^$"]/gu;

function location({ file, line }: StackFrame): string {
  const portable = portableFile(file);
  const end = file.replaceAll('\\', '/').endsWith(portable) ? portable : baseName(file);
  return `${end.replace(SPECIAL, '?')}${line === null ? '' : `:${line}`}`;
}

/** Lines of a suppression file, each of which accepts an open question. They name the user's code if they can. */
export function suppressionLines(kind: UnseenKind, sites: UnseenSite[]): string[] {
  const frames = sites.map(({ frame }) => frame).filter(({ file }) => file !== '');
  const own = frames.filter(({ library, line }) => !library && line !== null);
  return (own.length > 0 ? own : frames).map((frame) => `${kind} ${location(frame)}`);
}
