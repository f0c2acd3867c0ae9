// Notebooks and container logs keep a program's output in JSON strings.
import { LIMITS } from '../../limits.ts';

const MAY_BE_JSON = /^\s*(?:\[\s*)?(?:\{\s*)?"/;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function stringsIn(value: unknown, depth: number): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null || depth > LIMITS.nesting) return [];
  return Object.values(value).flatMap((inner) => stringsIn(inner, depth + 1));
}

/** The strings in a line that is a JSON value, or one item or member of an indented document. Otherwise null. */
export function unwrapJson(line: string): string[] | null {
  if (!MAY_BE_JSON.test(line)) return null;
  const text = line.trimEnd().replace(/,$/, '');
  const value = parse(text) ?? parse(`{${text}}`);
  return value === undefined ? null : stringsIn(value, 0);
}
