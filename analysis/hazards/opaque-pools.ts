import { formatBytes } from '../units.ts';
import type { Acquisition } from '../memory/address-space.ts';

/** Finds memory that a pool sub-allocated unseen, inside which nothing can be checked. */
export class OpaquePools {
  readonly #owners = new Map<string, { live: Set<Acquisition>; peak: number }>();

  acquired(acquisition: Acquisition): void {
    const name = acquisition.event.opaqueOwner;
    if (name === undefined) return;
    const owner = this.#owners.get(name) ?? { live: new Set(), peak: 0 };
    this.#owners.set(name, owner);
    owner.live.add(acquisition);
  }

  /** Its size is taken just before each release, by when a pool that we can see has claimed its share. */
  releasing(acquisition: Acquisition): void {
    const owner = this.#owners.get(acquisition.event.opaqueOwner ?? '');
    if (owner === undefined) return;
    owner.peak = Math.max(owner.peak, unclaimed(owner.live));
    owner.live.delete(acquisition);
  }

  reasons(): string[] {
    return [...this.#owners].flatMap(([name, { live, peak }]) => {
      const bytes = Math.max(peak, unclaimed(live));
      return bytes > 0 ? `${name} holds ${formatBytes(bytes)} in an opaque pool: reuse inside it was not checked.` : [];
    });
  }
}

function unclaimed(acquisitions: Set<Acquisition>): number {
  return [...acquisitions].reduce((bytes, acquisition) => bytes + acquisition.unclaimedBytes, 0);
}
