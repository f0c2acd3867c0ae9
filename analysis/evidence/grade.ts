import type { Access } from '../events.ts';

/** How an access is known: seen to happen, promised by an interface, or inferred from a launch's bytes. */
export type Grade = 'observed' | 'declared' | 'guessed';

/** A `const` parameter or a kernel's known convention declares the mode; a collective's API declares its extents. */
export function gradeOf({ evidence, mode }: Pick<Access, 'evidence' | 'mode'>, isCollective: boolean): Grade {
  if (evidence === 'exact') return isCollective ? 'declared' : 'observed';
  return evidence === 'operator' || (evidence === 'parameter' && mode !== 'unknown') ? 'declared' : 'guessed';
}
