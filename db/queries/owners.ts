// What each line holds of a device's allocated level.
import { allocatedAt, totalSize } from './instant.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { DeviceView } from './trace-source.ts';

/** The allocated blocks from one line. Without a stack, only `label` may name them. */
export interface LineOwner {
  file: string | null;
  line: number | null;
  function: string | null;
  label: string | null;
  bytes: number;
  blocks: number;
}

export const lineKey = (site: Pick<LineOwner, 'file' | 'line' | 'function'>): string =>
  `${site.file}:${site.line}:${site.function}`;

/** Largest first. */
export function ownersAt(trace: StoredTrace, device: DeviceView, time: number): LineOwner[] {
  const bySite = Map.groupBy(allocatedAt(trace, device, time), ({ shared }) => {
    const site = trace.stacks.site(shared.allocStack);
    return site ? lineKey(site) : shared.label;
  });
  return [...bySite.values()]
    .map((blocks) => {
      const { allocStack, label } = blocks[0]!.shared;
      const site = trace.stacks.site(allocStack);
      const place = { file: site?.file ?? null, line: site?.line ?? null, function: site?.function ?? null };
      return { ...place, label: site ? null : label, bytes: totalSize(blocks), blocks: blocks.length };
    })
    .sort((a, b) => b.bytes - a.bytes);
}
