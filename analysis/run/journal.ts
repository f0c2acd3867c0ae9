// What one process's analysis tells the comparison of a run. Entries are plain JSON, in the order of their sequence.
import type { Frame, Sequence, ShareEvent, StackId, StreamId } from '../events.ts';
import type { Call, PlacedAccess, Span } from '../hazards/placed-access.ts';
import type { Stamp } from '../ordering/clock.ts';
import type { Finding } from '../records.ts';
import type { Ticks } from './ticks.ts';

/** A call as a finding names it. It is told once, however often it is made. */
export interface JournalCall extends Pick<Call, 'kind' | 'name' | 'operator' | 'watched'> {
  id: number;
  stream: StreamId | null;
  stack: StackId;
  forwardStack: StackId;
  /** The stack that an open question names, and its blamed frame. */
  workStack: StackId;
  site: Frame | null;
  /** The line that makes the host wait for it. */
  sync: { code: string; edit: Finding['edit'] };
}

/** Its offsets count from the start of what the key names. */
export interface JournalAccess extends Pick<
  PlacedAccess,
  'from' | 'to' | 'mode' | 'weight' | 'known' | 'watch' | 'proven' | 'rows'
> {
  mapping: number;
  /** The block, as far as it was asked for. An importer knows no blocks inside what it maps. */
  block: Span & { id: number };
  /** Where it points, if its extent is unknown. */
  pointer?: number;
}

/** A place in its process's order, and what it follows there. */
export interface Step extends Stamp {
  clock: Ticks;
}

export type JournalFact =
  | ({ type: 'call' } & JournalCall)
  /** A range of the process's addresses. It may be told again with another key. */
  | ({ type: 'mapping'; id: number; address: string; key: string } & Pick<
      ShareEvent,
      'direction' | 'offset' | 'device'
    >)
  | { type: 'event'; direction: ShareEvent['direction']; key: string }
  | ({ type: 'work'; call: number; time: number; accesses: JournalAccess[]; mayPoll: boolean } & Step)
  /** `ordinal` counts the process's collectives from 1. */
  | ({ type: 'collective'; ordinal: number } & Step)
  | { type: 'record'; key: string; clock: Ticks }
  | ({ type: 'wait'; key: string } & Step)
  | { type: 'host-wait'; key: string }
  /** It may have waited for another process, in a way that no log shows. Without a stamp, the host did. */
  | { type: 'hidden-wait'; stamp: Stamp | null }
  /** A kernel that may tell its host, through memory, how far its stream is. */
  | ({ type: 'signal' } & Stamp)
  /** All that the host knows to be complete. */
  | { type: 'complete'; clock: Ticks }
  /** The log says nothing until its next `complete`, if there is one. */
  | { type: 'silent' }
  | ({ type: 'end' } & JournalSummary);

export interface JournalSummary {
  machine: string;
  /** Equal for processes that made the same collectives in the same order; null if it made none. */
  collectives: string | null;
  /** Memory without a key, which cannot be matched: any that it exported, and imports that it worked on. */
  unkeyed: Record<ShareEvent['direction'], boolean>;
}

export type JournalEntry = JournalFact & { sequence: Sequence };

export interface JournalSink {
  journal?(entry: JournalEntry): void;
}

/** It can be read more than once. */
export type Journal = Iterable<JournalEntry>;
