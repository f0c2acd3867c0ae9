// Reads the user's own names for a stream or a tensor from the source lines that the trace holds.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import type { Frame, StackId } from '../events.ts';
import type { Block } from '../records.ts';
import { baseName } from '../units.ts';

/** A name that a fix may quote from the user's code, and that a stripped report therefore has to find again. */
export const NAME = String.raw`[A-Za-z_]\w*(?:(?:\.|->)\w+|\[(?:\w+|"\w+"|'\w+')\])*`;
const WITH_STREAM_CALL = new RegExp(String.raw`^\s*with\s.*?\b[sS]tream(?:Context)?\((${NAME})\)`);
const WITH_BARE_NAME = new RegExp(String.raw`^\s*with\s+(${NAME})\s*:`);
const LAUNCH_STREAM = new RegExp(String.raw`<<<.*,.*,.*,\s*(${NAME})\s*>>>`);
const THRUST_POLICY = new RegExp(String.raw`\bpar(?:_nosync)?(?:\([^()]*\))?\.on\((${NAME})\)`);
const ENDS_IN_STREAM = String.raw`cu\w+Async|cu\w*GraphLaunch|cudaLaunch(?:Cooperative)?Kernel|nccl\w+|cub::Device\w+::\w+`;
const LAST_ARGUMENT = new RegExp(String.raw`\b(?:${ENDS_IN_STREAM})\(.*?,\s*(${NAME})\s*\)+\s*;`);
const ASSIGNED = new RegExp(String.raw`^\s*(${NAME})\s*(?::[^=]+)?=(?!=)`);
/** The right-hand side makes a container, not a tensor. */
const MAKES_CONTAINER = /^[^=]*=\s*(?:[[{]|(?:list|dict|tuple)\()/;
/** A name as a line uses it, and whether its last part is called. */
const USE = new RegExp(String.raw`(?<![\w.])(${NAME})(\s*\(|\s*=(?!=))?`, 'g');
const NOT_A_TENSOR = /\.(?:shape|dtype|device|ndim|layout|requires_grad|is_\w+)\b.*/;
const DEFINITION = /^\s*(?:@|def\s)/;
const DELETED = new RegExp(String.raw`^\s*del\s+(${NAME})\s*(?:#|$)`);

/** A name, and the frame in whose scope it stands. */
export interface ScopedName {
  name: string;
  frame: Frame;
}

export const lineOf = (frame: Frame | null, otherwise: string): string =>
  frame?.line ? `${baseName(frame.file)}:${frame.line}` : otherwise;

const textOf = (catalog: Catalog, frame: Frame | null): string =>
  (frame?.line && catalog.sourceLine(frame.file, frame.line)) || '';

const indentOf = (text: string): number => text.length - text.trimStart().length;

/** The headers of the Python blocks around a line, innermost first, as far as its function or the excerpt goes. */
function* enclosingHeaders(catalog: Catalog, frame: Frame): Generator<string> {
  let indent = indentOf(textOf(catalog, frame));
  for (let line = (frame.line ?? 0) - 1; indent > 0; line--) {
    const text = catalog.sourceLine(frame.file, line);
    if (text === undefined) return;
    if (/^\s*(?:#|$)/.test(text) || indentOf(text) >= indent) continue;
    if (/^\s*(?:async\s+)?def\s/.test(text)) return;
    indent = indentOf(text);
    yield text;
  }
}

function streamNameIn(catalog: Catalog, frame: Frame): string | undefined {
  if (frame.language !== 'python') {
    const text = textOf(catalog, frame);
    return (LAUNCH_STREAM.exec(text) ?? THRUST_POLICY.exec(text) ?? LAST_ARGUMENT.exec(text))?.[1];
  }
  for (const header of enclosingHeaders(catalog, frame)) {
    const name = (WITH_STREAM_CALL.exec(header) ?? WITH_BARE_NAME.exec(header))?.[1];
    if (name !== undefined && !/lock|mutex|ctx|context|cast/i.test(name)) return name;
  }
  return undefined;
}

/** The innermost line of the user's beside which a statement can go. A compiled function runs as its header. */
export function statementFrom(catalog: Catalog, stack: StackId): Frame | null {
  const site = catalog.site(stack);
  const isHeader = (frame: Frame | null): boolean => DEFINITION.test(textOf(catalog, frame));
  if (site === null || !isHeader(site)) return site;
  const frames = catalog.frames(stack);
  return frames.slice(frames.indexOf(site) + 1).find((frame) => !isHeader(frame) && !isLibraryFrame(frame)) ?? site;
}

/** What the code calls the stream that a call was made on. */
export function streamName(catalog: Catalog, stack: StackId): ScopedName | undefined {
  const frames = catalog.frames(stack);
  const site = catalog.site(stack);
  for (const frame of site === null ? [] : frames.slice(frames.indexOf(site))) {
    const name = streamNameIn(catalog, frame);
    if (name !== undefined) return { name, frame };
  }
  return undefined;
}

/** The values that a line reads, leaving out what it only assigns to and the methods that it calls. */
function valuesUsed(text: string): string[] {
  return [...text.replace(/#.*/, '').matchAll(USE)].flatMap(([, name = '', after = '']) => {
    if (after.includes('=')) return [];
    return (after ? name.replace(/\.?\w+$/, '') : name).replace(NOT_A_TENSOR, '') || [];
  });
}

/** What a line calls a block: a name that it shares with the line that freed or allocated the block. */
export function tensorName(catalog: Catalog, block: Block, user: Frame | null): string | undefined {
  const used = valuesUsed(textOf(catalog, user));
  const [freed, allocated] = [catalog.site(block.freeStack), catalog.site(block.allocStack)];
  // An assignment frees what its name held, but a call's own locals die on its caller's line too.
  const rebound = assignedName(catalog, freed);
  const bound = assignedName(catalog, allocated);
  const sameScope = freed?.file === user?.file && freed?.function === user?.function;
  const holders = [
    DELETED.exec(textOf(catalog, freed))?.[1],
    bound,
    sameScope || rebound?.includes('.') ? rebound : undefined,
  ].filter((name) => name !== undefined);
  const container = MAKES_CONTAINER.test(textOf(catalog, allocated)) ? bound : undefined;
  for (const holder of holders) {
    if (holder !== container && used.includes(holder)) return holder;
    // An element or attribute is the tensor whether its holder is a tensor or a container, if there is only one.
    const parts = new Set(used.filter((name) => name.startsWith(`${holder}.`) || name.startsWith(`${holder}[`)));
    if (parts.size === 1) return [...parts][0];
  }
  return undefined;
}

export function assignedName(catalog: Catalog, frame: Frame | null): string | undefined {
  return ASSIGNED.exec(textOf(catalog, frame))?.[1];
}
