import { firstIndex } from '../allocator/history.ts';

/** How many items a test holds for, given that they all come first. */
export const countWhile = <T>(items: readonly T[], holds: (item: T) => boolean): number =>
  firstIndex(items.length, (index) => !holds(items[index]!));
