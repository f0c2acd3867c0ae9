// Shares memory out by module or scope, for when lines are too many or too few to tell much.
import { sumOf } from '../sum.ts';
import { baseName } from '../units.ts';
import type { Scope, SiteFrame } from './answers.ts';
import { type Origin, type Usage } from './call-sites.ts';

const LISTED_SCOPES = 10;
const DEEPEST_SCOPE = 8;
const PARTS_NAMED = 2;

/** PyTorch's own layers and wrappers, which are no unit to checkpoint and say little about a model. */
const LAYER =
  /\btorch[/\\](?!nn[/\\]modules[/\\]transformer\.py)(?:nn|distributed|_dynamo|_functorch|autograd|fx|utils)[/\\]/;

const isForward = (frame: SiteFrame): boolean => frame.function === 'forward';

/** By its class where the source tells, else by its file. */
const nameOf = (call: SiteFrame | undefined): string | null => (call ? (call.className ?? baseName(call.file)) : null);

/** The innermost module being called that is more than a layer. */
export const moduleOf = (frames: SiteFrame[]): string | null =>
  nameOf(frames.find((frame) => isForward(frame) && !LAYER.test(frame.file)));

/** The parts of a label such as "model/dense_3/MatMul" before its last. Layers of one kind count together. */
function labelledScope({ site, name }: Origin): string[] {
  return site
    ? []
    : name
        .replace(/_\d+(?=\/)/g, '_*')
        .split('/')
        .slice(0, -1);
}

function sharedOut(usage: Usage[], scopeOf: (origin: Origin) => string | null): Scope[] {
  return [...Map.groupBy(usage, ({ origin }) => scopeOf(origin))]
    .flatMap(([name, group]) => (name ? { name, bytes: sumOf(group, (entry) => entry.bytes) } : []))
    .sort((a, b) => b.bytes - a.bytes);
}

/** Labels are cut at the least depth at which no scope has most of their memory. */
function byLabel(usage: Usage[]): Scope[] {
  const total = sumOf(usage, ({ bytes }) => bytes);
  let scopes: Scope[] = [];
  for (let depth = 1; depth <= DEEPEST_SCOPE && (scopes[0]?.bytes ?? Infinity) > total / 2; depth++) {
    scopes = sharedOut(usage, (origin) => labelledScope(origin).slice(0, depth).slice(-PARTS_NAMED).join('/'));
  }
  return scopes;
}

/** Largest first. Memory from outside any module or scope is left out. */
export function byScope(usage: Usage[]): Scope[] {
  const modules = sharedOut(usage, ({ frames }) => moduleOf(frames) ?? nameOf(frames.find(isForward)));
  const labelled = usage.filter(({ origin }) => labelledScope(origin).length > 0 && !origin.frames.some(isForward));
  return [...modules, ...byLabel(labelled)].sort((a, b) => b.bytes - a.bytes).slice(0, LISTED_SCOPES);
}
