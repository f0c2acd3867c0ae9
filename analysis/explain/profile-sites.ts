// Describes every call site of a device for `diff`.
import { sumOf } from '../sum.ts';
import { type CallSites } from './call-sites.ts';
import type { ProfiledSite } from './profile.ts';

const SAMPLED_SIZES = 8;

/** Sums the sites of several devices, each at a time of its own. */
export class SiteProfiler {
  private readonly sites = new Map<string, ProfiledSite>();

  add(callSites: CallSites, time: number): void {
    const { count, requested } = callSites.history.blocks;
    const traits = callSites.origins.map((origin) => ({
      origin,
      bytes: 0,
      blocks: 0,
      allocations: 0,
      sizes: new Set<number>(),
    }));
    for (let i = 0; i < count; i++) {
      if (!callSites.counts(i)) continue;
      const own = traits[callSites.originOf[i]!]!;
      own.allocations++;
      if (own.sizes.size < SAMPLED_SIZES) own.sizes.add(requested[i]!);
    }
    for (const usage of callSites.usageAt(time)) Object.assign(traits[usage.origin.index]!, usage);

    const used = traits.filter((own) => own.allocations > 0).sort((a, b) => b.bytes - a.bytes);
    for (const [key, group] of Map.groupBy(used, ({ origin }) => origin.key)) {
      const known = this.sites.get(key);
      const callees = group.flatMap(({ origin: { frames, site } }) => {
        const inner = site ? frames.slice(0, frames.indexOf(site)).filter((frame) => frame.language !== 'native') : [];
        return [inner[0], inner.at(-1)].flatMap((frame) => frame?.function ?? []);
      });
      this.sites.set(key, {
        ...(known ?? callSites.callSite(group.map(({ origin }) => origin))),
        bytes: (known?.bytes ?? 0) + sumOf(group, (own) => own.bytes),
        blocks: (known?.blocks ?? 0) + sumOf(group, (own) => own.blocks),
        allocations: (known?.allocations ?? 0) + sumOf(group, (own) => own.allocations),
        callees: known?.callees ?? [...new Set(callees)],
        sizes: known?.sizes ?? [...new Set(group.flatMap((own) => [...own.sizes]))].slice(0, SAMPLED_SIZES),
      });
    }
  }

  result(): ProfiledSite[] {
    return [...this.sites.values()];
  }
}
