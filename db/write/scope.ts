import type { Declarations } from './declarations.ts';
import type { Positions } from './positions.ts';
import type { Tables } from './tables.ts';
import type { Tracks } from './tracks.ts';

/** What the writers of one process share. */
export interface ProcessScope {
  process: number;
  tables: Tables;
  declared: Declarations;
  tracks: Tracks;
  positions: Positions;
  /** See `IngestOptions`. */
  findingsOnly: boolean;
}
