// The file in which a team lists the findings and open questions that it accepts.
import picomatch from 'picomatch';
import { FINDING_KINDS, type Place, UNSEEN_KINDS } from '../../analysis/records.ts';
import { InputError } from '../../collector/input-error.ts';
import { readOptionFile } from './option-file.ts';

export interface Suppression {
  /** Its place, as `file:line`. */
  origin: string;
  reason: string | null;
  matches(kind: string, sites: (Place | null)[]): boolean;
}

const KINDS: readonly string[] = [...FINDING_KINDS, ...UNSEEN_KINDS, 'out-of-memory', 'leak'];

const RULE = /^(?<kind>[^\s,;]+)[\s,;]+(?<file>.+?)(?::(?:(?<line>\d+)|(?<name>[\w<~][\w:<>~.]*)))?$/;

function parseRule(text: string, path: string, lineNumber: number): Suppression[] {
  const [, rule = '', comment] = /^(.*?)(?:(?:^|\s)#(.*))?$/.exec(text.trim()) ?? [];
  if (rule.trim() === '') return [];
  const { kind, file, line, name } = RULE.exec(rule.trim())?.groups ?? {};
  if (kind === undefined || file === undefined) {
    throw new InputError(path, `line ${lineNumber}: expected a kind and a location, like "stream-race train.py:42"`);
  }
  if (kind !== '*' && !KINDS.includes(kind)) {
    throw new InputError(path, `line ${lineNumber}: the kind must be * or one of ${KINDS.join(', ')}`);
  }
  const pattern = file.replaceAll('\\', '/').replace(/^\.?\//, '');
  const isFile = picomatch(`**/${pattern}`, { dot: true });
  // The only way to accept what has no stack, such as the OOM in an allocator's log.
  const isAnywhere = kind !== '*' && pattern === '**' && (line ?? name) === undefined;
  const isPlace = (site: Place): boolean =>
    isFile(site.file.replaceAll('\\', '/').replace(/^(?:\.*\/)+/, '')) &&
    (line === undefined || site.line === Number(line)) &&
    (name === undefined || site.function.replace(/\(.*/, '') === name);
  return [
    {
      origin: `${path}:${lineNumber}`,
      reason: comment?.trim() || null,
      matches: (found, sites) =>
        (kind === '*' || kind === found) && sites.some((site) => (site ? isPlace(site) : isAnywhere)),
    },
  ];
}

export async function readSuppressions(path: string): Promise<Suppression[]> {
  const text = await readOptionFile(path);
  return text.split(/\r\n?|\n/).flatMap((line, index) => parseRule(line, path, index + 1));
}
