// Shares memory out by module or scope, for when lines are too many or too few to tell much.
import { sumOf } from '../sum.ts';
import { baseName } from '../units.ts';
import type { Scope, SiteFrame } from './answers.ts';
import { type Origin, type Usage } from './call-sites.ts';

const LISTED_SCOPES = 10;
const SCOPE_DEPTH = 2;

/** PyTorch's own layers and wrappers, which are no unit to checkpoint and say little about a model. */
const LAYER =
  /\btorch[/\\](?!nn[/\\]modules[/\\]transformer\.py)(?:nn|distributed|_dynamo|_functorch|autograd|fx|utils)[/\\]/;

const isForward = (frame: SiteFrame): boolean => frame.function === 'forward';

/** By its class where the source tells, else by its file. */
const nameOf = (call: SiteFrame | undefined): string | null => (call ? (call.className ?? baseName(call.file)) : null);

/** The innermost module being called that is more than a layer. */
export const moduleOf = (frames: SiteFrame[]): string | null =>
  nameOf(frames.find((frame) => isForward(frame) && !LAYER.test(frame.file)));

/** The start of a label such as "model/dense/MatMul", or a module. */
function scopeOf({ site, name, frames }: Origin): string | null {
  const path = site ? [] : name.split('/').slice(0, -1);
  return path.length > 0 ? path.slice(0, SCOPE_DEPTH).join('/') : (moduleOf(frames) ?? nameOf(frames.find(isForward)));
}

/** Largest first. Memory from outside any module or scope is left out. */
export function byScope(usage: Usage[]): Scope[] {
  return [...Map.groupBy(usage, ({ origin }) => scopeOf(origin))]
    .flatMap(([name, group]) => (name ? { name, bytes: sumOf(group, (entry) => entry.bytes) } : []))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, LISTED_SCOPES);
}
