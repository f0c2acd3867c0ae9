import type { LedgerView, UnseenView } from '../../db/queries/trace-source.ts';

/** The open entries that have lines to show. */
export const openQuestions = ({ unseen }: LedgerView): UnseenView[] =>
  unseen.filter(({ open, sites }) => open && sites.length > 0);

/** The open entries about a whole process, such as a log that is cut short. */
export const gaps = ({ unseen }: LedgerView): UnseenView[] =>
  unseen.filter(({ open, sites }) => open && sites.length === 0);

export const limits = ({ unseen }: LedgerView): UnseenView[] => unseen.filter(({ open }) => !open);

/** "Unknown extents". */
export const titleOf = ({ kind }: UnseenView): string =>
  kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll('-', ' ');
