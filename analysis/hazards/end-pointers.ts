// A kernel given `begin` and `end` holds a pointer to whatever follows its block, which it never touches.
import type { Catalog } from '../catalog.ts';
import type { Access, Work } from '../events.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';

/** `p, p + n`, or an argument that is called an end. */
const PASSES_AN_END = /\b(\w+)[^,;]*,[^,;]*\b\1\b[^,;]*\+|(?:\b|_)(?:end|last|limit)(?:\b|_)|[a-z](?:End|Last)\b/;

/** Whether a pointer lies exactly at the end of a block that the kernel was also given, in the same way. */
export function mayBeAnEnd(lifetimes: Lifetimes, access: Access, siblings: readonly Access[]): boolean {
  const before = lifetimes.tenantAt(access.address - 1n);
  if (before === undefined || before.end !== access.address) return false;
  return siblings.some(({ address, mode }) => mode === access.mode && address >= before.start && address < before.end);
}

/** Addresses cannot tell an end from a neighbour that really is an operand. The launch's source line can. */
export function withoutEndPointers(catalog: Catalog, lifetimes: Lifetimes, work: Work): readonly Access[] {
  const { accesses } = work;
  const site = accesses.length > 1 && work.operator === null ? catalog.site(work.stack) : undefined;
  if (site === undefined || site?.language === 'python') return accesses;
  return accesses.flatMap((access): Access[] => {
    if (access.size !== null || !mayBeAnEnd(lifetimes, access, accesses)) return [access];
    const line = site?.line ? catalog.sourceLine(site.file, site.line) : undefined;
    if (line === undefined) return [{ ...access, evidence: 'struct-word' }];
    return PASSES_AN_END.test(line.slice(0, 400).replace(/<<<.*>>>|\/\/.*/g, '')) ? [] : [access];
  });
}
