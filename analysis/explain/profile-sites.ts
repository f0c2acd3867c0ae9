// Describes every call site of a device for `diff`.
import { sumOf } from '../sum.ts';
import { type CallSites } from './call-sites.ts';
import type { ProfiledSite } from './profile.ts';

const SAMPLED_SIZES = 8;

export function profileSites(callSites: CallSites, time: number): ProfiledSite[] {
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
  return [...Map.groupBy(used, ({ origin }) => origin.key).values()].map((group) => {
    const callees = group.flatMap(({ origin: { frames, site } }) => {
      const inner = site ? frames.slice(0, frames.indexOf(site)).filter((frame) => frame.language !== 'native') : [];
      return [inner[0], inner.at(-1)].flatMap((frame) => frame?.function ?? []);
    });
    return {
      ...callSites.callSite(group.map(({ origin }) => origin)),
      bytes: sumOf(group, (own) => own.bytes),
      blocks: sumOf(group, (own) => own.blocks),
      allocations: sumOf(group, (own) => own.allocations),
      callees: [...new Set(callees)],
      sizes: [...new Set(group.flatMap((own) => [...own.sizes]))].slice(0, SAMPLED_SIZES),
    };
  });
}
