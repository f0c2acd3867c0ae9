// What keeps an unneeded block alive, and the line to blame for it.
import type { HolderKind, SiteFrame } from '../answers.ts';
import type { Origin } from '../call-sites.ts';
import { isModuleCall } from '../roles.ts';

export type SourceLine = (file: string, line: number) => string | undefined;

export interface Holding {
  site: SiteFrame | null;
  kind: HolderKind | null;
  /** As the program spells them. Each has to let go. */
  names: string[];
  /** What leads to the function, exception or generator whose variable is named, or to an attribute's owners. */
  keeper?: string | null;
  /** The function in which the names mean something. */
  scope?: SiteFrame;
  /** Made and last used inside a module's call, which it outlives. */
  intermediate: boolean;
}

/** Innermost first. */
export interface Life {
  origin: Origin;
  /** The user's frames among the origin's. */
  own: SiteFrame[];
  lastUsed: SiteFrame[];
  freed: SiteFrame[];
  viewed: boolean;
}

export const inSameFunction = (a: SiteFrame, b: SiteFrame): boolean => a.file === b.file && a.function === b.function;

/** The user's line that called the outermost module, if the block outlives that call. */
export function callerOfModule({ origin, own, freed }: Life): SiteFrame | undefined {
  const call = origin.frames.findLastIndex(isModuleCall);
  const outlivesCall = call >= 0 && origin.role === 'forward' && !freed.some(isModuleCall);
  return outlivesCall ? own.find((frame) => origin.frames.indexOf(frame) > call) : undefined;
}
