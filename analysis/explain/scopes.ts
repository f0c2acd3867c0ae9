// Shares memory out by module or scope, for when lines are too many or too few to tell much.
import { sumOf } from '../sum.ts';
import { baseName } from '../units.ts';
import type { Scope } from './answers.ts';
import { type Origin, type Usage } from './call-sites.ts';

const LISTED_SCOPES = 10;
const SCOPE_DEPTH = 2;

/** The start of a label such as "model/dense/MatMul", or the file of the innermost module being called. */
function scopeOf({ site, name, frames }: Origin): string | null {
  const path = site ? [] : name.split('/').slice(0, -1);
  if (path.length > 0) return path.slice(0, SCOPE_DEPTH).join('/');
  const module = frames.find((frame) => frame.function === 'forward');
  return module ? baseName(module.file) : null;
}

/** Largest first. Memory from outside any module or scope is left out. */
export function byScope(usage: Usage[]): Scope[] {
  return [...Map.groupBy(usage, ({ origin }) => scopeOf(origin))]
    .flatMap(([name, group]) => (name ? { name, bytes: sumOf(group, (entry) => entry.bytes) } : []))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, LISTED_SCOPES);
}
