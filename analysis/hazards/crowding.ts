/** What keeps the cost of an access bounded, however many others are running in its block. Tests shrink these. */
export const CROWDING = {
  /** Accesses are indexed once more than this would be scanned. */
  mostListed: 64,
  /** Of the indexed accesses of one kind that an access conflicts with, it is compared with each timeline's newest, */
  mostPerTimeline: 8,
  /** and on the timelines that were there last. */
  mostTimelines: 32,
};
