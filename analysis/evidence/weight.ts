// What a conflict can give, from the weakest of its accesses.
import type { Access } from '../events.ts';
import type { Tenant } from '../memory/address-space.ts';

/** The pointer may only mark the end of the block before it. */
export const MAYBE_AN_END = 0;
/** A word in a struct, which may be stale. */
export const DOUBTFUL = 1;
/** Observed, declared, or a plain pointer among a kernel's parameters. */
export const FIRM = 2;
export type Weight = typeof MAYBE_AN_END | typeof DOUBTFUL | typeof FIRM;

/** An access that no heuristic set aside. */
export interface AdmittedAccess extends Access {
  maybeAnEnd?: boolean;
  /** For a watched kernel: that it was seen to make this access, atomically or not, or was not seen to. */
  watch?: 'seen' | 'atomic' | 'unfollowed';
  /** No argument of the kernel led to it. */
  indirect?: boolean;
}

/** An access, and the block that it means. */
export interface Target {
  pointer: AdmittedAccess;
  tenant: Tenant;
}

export function weightOf({ evidence, maybeAnEnd }: AdmittedAccess): Weight {
  if (maybeAnEnd) return MAYBE_AN_END;
  return evidence === 'struct-word' ? DOUBTFUL : FIRM;
}

const OUTCOMES = ['question', 'warning', 'error'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const outcomeOf = (first: Weight, second: Weight = FIRM): Outcome => OUTCOMES[first < second ? first : second];
