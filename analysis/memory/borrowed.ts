// Addresses that take no memory of their own.
import type { Acquisition } from './address-space.ts';

const ELSEWHERE = 'memory that is held elsewhere';
const MAPPED_AGAIN = 'second mapping';

/** Whether a block counts in its device's levels. */
export const takesMemory = ({ label }: { label: string | null }): boolean =>
  label !== ELSEWHERE && label !== MAPPED_AGAIN;

/** Of all the mappings of one physical allocation, the oldest counts. The others are labelled. */
export class Borrowers {
  readonly #mappings = new Map<number, Set<Acquisition>>();

  add(acquisition: Acquisition): void {
    const { borrowed, registration, physical } = acquisition.event;
    if (borrowed || registration === 'ipc') {
      acquisition.block.label = ELSEWHERE;
    } else if (physical !== undefined) {
      const mappings = this.#mappings.get(physical) ?? new Set();
      if (mappings.size > 0) acquisition.block.label = MAPPED_AGAIN;
      this.#mappings.set(physical, mappings.add(acquisition));
    }
  }

  /** Gives the mapping that counts from now on in its place, if there is one. */
  remove(acquisition: Acquisition): Acquisition | undefined {
    const { physical = 0 } = acquisition.event;
    const mappings = this.#mappings.get(physical);
    if (!mappings?.delete(acquisition)) return undefined;
    const [heir] = mappings;
    if (heir === undefined) this.#mappings.delete(physical);
    if (heir === undefined || !takesMemory(acquisition.block)) return undefined;
    [acquisition.block.label, heir.block.label] = [MAPPED_AGAIN, null];
    return heir;
  }
}
