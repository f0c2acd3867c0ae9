// Fixes in the terms of CubeCL and RMM, whose pools know only one stream of each block.
import type { Catalog } from '../catalog.ts';
import type { Finding } from '../records.ts';
import type { Report } from './report.ts';
import { lineOf } from './source-names.ts';

export const isCubecls = (catalog: Catalog, { earlier }: Report): boolean =>
  catalog.frames(earlier.stack).some((frame) => /^<?cubecl_(?:cuda|runtime|server)::/.test(frame.function));

/** CubeCL shows the program no streams to wait for: each thread has one, and `sync` waits for the current one. */
export function syncInCubecl(catalog: Catalog, { kind, earlier }: Report) {
  const site = catalog.site(earlier.stack);
  // Unless CubeCL is annotated, every stack is its device thread's.
  const isOwnLine = catalog.uses('cubecl');
  const where = isOwnLine ? lineOf(site, earlier.operation) : `the launch of \`${earlier.operation}\``;
  const until = {
    'unsafe-reuse':
      'before the last handle is dropped: a slice is reused at once, whichever other stream still uses it',
    'free-in-flight': "before `memory_cleanup`, which frees a page in the order of its owner's stream alone",
  }[kind as string];
  const fix = `After ${where}, wait for that thread's stream with \`block_on(client.sync())\`, or \`B::sync(&device)\` in Burn. Do so ${until ?? 'before the other thread goes on'}.`;
  return { fix, edit: null, site: isOwnLine ? site : null, effect: null };
}

/** A wait just before the new tenant's use cures that pair. The pool could hand the block to any other stream. */
export function withRmmAdvice<Proposal extends Pick<Finding, 'fix'>>(
  catalog: Catalog,
  { kind, earlier }: Report,
  proposal: Proposal,
): Proposal {
  const block = earlier.access?.block;
  if (kind !== 'unsafe-reuse' || !block || catalog.pool(block.pool)?.allocator !== 'rmm') return proposal;
  const freed = lineOf(catalog.site(block.freeStack), 'an unknown line');
  const advice = `RMM's pool takes a buffer back in the order of the buffer's own stream, so it is best to wait before ${freed}, which frees it.`;
  return { ...proposal, fix: `${proposal.fix} ${advice}` };
}
