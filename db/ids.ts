// A row's id is its process's number times ID_SPAN plus an id local to that process. Rows refer to each other by
// local id, and hold their process's own times, so merging traces changes nothing but each row's first column.
export const ID_SPAN = 10_000_000_000;

export const processOf = (id: number): number => Math.floor(id / ID_SPAN);
export const localId = (id: number): number => id % ID_SPAN;
export const globalId = (process: number, local: number): number => process * ID_SPAN + local;

/** The bounds of a process's ids, for `id BETWEEN ? AND ?`. */
export const idRange = (process: number): [number, number] => [globalId(process, 0), globalId(process, ID_SPAN - 1)];

/** The global id of a row that the row with the id `from` refers to. */
export function referenced(from: number, local: number): number;
export function referenced(from: number, local: number | null): number | null;
export function referenced(from: number, local: number | null): number | null {
  return local === null ? null : from - localId(from) + local;
}

/** The global id of an activity's track, in SQL. The index of `_activity` spells it so. */
export const ACTIVITY_TRACK = `id - id % ${ID_SPAN} + track`;
