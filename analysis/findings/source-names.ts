// Reads the user's own names for a stream or a tensor from the source lines that the trace holds.
import { insideHarness, isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import type { Frame, StackId } from '../events.ts';
import type { Block } from '../records.ts';
import { baseName } from '../units.ts';
import { CUDA_CPP, cudaStatement } from './source/cuda.ts';
import { parseAround } from './source/excerpt.ts';
import { PYTHON, pythonStatement } from './source/python.ts';
import type { Statement } from './source/statement.ts';

export { NAME } from './source/excerpt.ts';

/** A name, and the frame in whose scope it stands. */
export interface ScopedName {
  name: string;
  frame: Frame;
}

export const lineOf = (frame: Frame | null, otherwise: string): string =>
  frame?.line ? `${baseName(frame.file)}:${frame.line}` : otherwise;

const parsed = new WeakMap<Frame, Statement | null>();

export function statementAt(catalog: Pick<Catalog, 'sourceLine'>, frame: Frame | null): Statement | null {
  if (!frame?.line || catalog.sourceLine(frame.file, frame.line) === undefined) return null;
  if (!parsed.has(frame)) parsed.set(frame, parseStatement(catalog, frame));
  return parsed.get(frame)!;
}

function parseStatement(catalog: Pick<Catalog, 'sourceLine'>, frame: Frame): Statement | null {
  const [grammar, read] = frame.language === 'python' ? [PYTHON, pythonStatement] : [CUDA_CPP, cudaStatement];
  try {
    const excerpt = parseAround(catalog, frame, grammar);
    return excerpt && read(excerpt);
  } catch {
    // Text that is nothing like code can break the parser. That may cost a fix its names, but never the finding.
    return null;
  }
}

/** The frame, moved to the line beside which code can go when its statement takes several. */
export function edgeOf(catalog: Catalog, frame: Frame | null, side: 'before' | 'after'): Frame | null {
  const statement = statementAt(catalog, frame);
  return frame && statement ? { ...frame, line: side === 'before' ? statement.firstLine : statement.lastLine } : frame;
}

/** The innermost line of the user's beside which a statement can go. A compiled function runs as its header. */
export function statementFrame(catalog: Catalog, stack: StackId): Frame | null {
  const site = catalog.site(stack);
  const isHeader = (frame: Frame): boolean => statementAt(catalog, frame)?.isDefinition ?? false;
  const frames = catalog.frames(stack);
  const caller =
    site && isHeader(site)
      ? frames.slice(frames.indexOf(site) + 1).find((frame) => !isLibraryFrame(frame) && !isHeader(frame))
      : undefined;
  return caller ?? site;
}

export const statementFrom = (catalog: Catalog, stack: StackId): Frame | null =>
  edgeOf(catalog, statementFrame(catalog, stack), 'before');

/** What the code calls the stream that a call was made on. */
export function streamName(
  catalog: Pick<Catalog, 'frames' | 'site' | 'sourceLine'>,
  stack: StackId,
): ScopedName | undefined {
  const frames = catalog.frames(stack);
  const site = catalog.site(stack);
  for (const frame of site === null ? [] : insideHarness(frames.slice(frames.indexOf(site)))) {
    const name = statementAt(catalog, frame)?.stream;
    if (name !== undefined) return name === null ? undefined : { name, frame };
  }
  return undefined;
}

/** What a statement calls a block: a name that it shares with the one that freed or allocated the block. */
export function tensorName(catalog: Catalog, block: Block, user: Frame | null): string | undefined {
  const used = statementAt(catalog, user)?.used ?? [];
  const freedAt = catalog.site(block.freeStack);
  const [freed, allocated] = [statementAt(catalog, freedAt), statementAt(catalog, catalog.site(block.allocStack))];
  // An assignment frees what its name held, but a call's own locals die on its caller's line too.
  const sameScope = freedAt?.file === user?.file && freedAt?.function === user?.function;
  const holders = [
    freed?.deleted.length === 1 ? freed.deleted[0] : undefined,
    allocated?.assigned,
    sameScope || freed?.assigned?.includes('.') ? freed?.assigned : undefined,
  ].filter((name) => name !== undefined);
  const container = allocated?.makesContainer ? allocated.assigned : undefined;
  for (const holder of holders) {
    if (holder !== container && used.includes(holder)) return holder;
    // An element or attribute is the tensor whether its holder is a tensor or a container, if there is only one.
    const parts = new Set(used.filter((name) => name.startsWith(`${holder}.`) || name.startsWith(`${holder}[`)));
    if (parts.size === 1) return [...parts][0];
  }
  return undefined;
}

/** The one value that a statement uses, if a method of it queued the work with no Python in between. */
export function soleReceiver(catalog: Catalog, stack: StackId): string | undefined {
  const site = catalog.site(stack);
  const statement = site === catalog.frames(stack)[0] ? statementAt(catalog, site) : null;
  const [name, ...others] = new Set(statement?.used.filter((used) => !/^torch\b/.test(used)));
  const method = statement?.calls?.at(-1);
  const text = site?.line ? catalog.sourceLine(site.file, site.line) : undefined;
  return others.length === 0 && text?.includes(`${name}.${method}(`) ? name : undefined;
}

/**
 * Work in a hook is recorded under the operator that ran the hook. That shows when an outer line calls the operator,
 * and calls nothing by the name of the next function. Gives what the hook's own line calls.
 */
export function callInHook(catalog: Catalog, stack: StackId, operator: string): string | undefined {
  const name = operator.replace(/^.*::/, '');
  const frames = catalog.frames(stack);
  const own = statementAt(catalog, catalog.site(stack))?.calls;
  if (own === undefined || own.includes(name)) return undefined;
  const isHook = (frame: Frame, index: number): boolean => {
    if (isLibraryFrame(frame) || /^(?:__\w+__|forward|<\w+(?:comp|expr)>)$/.test(frame.function)) return false;
    const calls = statementAt(catalog, frames[index + 1] ?? null)?.calls ?? [];
    return calls.includes(name) && !calls.includes(frame.function);
  };
  return frames.some(isHook) ? own[0] || 'an operator' : undefined;
}

export function assignedName(catalog: Catalog, frame: Frame | null): string | undefined {
  return statementAt(catalog, frame)?.assigned;
}
