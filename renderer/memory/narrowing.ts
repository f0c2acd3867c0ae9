import type { BlockFilter, BlockPageRequest } from '../../db/queries/trace-source.ts';
import type { CallSite } from '../state/store.ts';

/** The filter and the selected call site, as part of a request for blocks. */
export function narrowing(filter: BlockFilter, site: CallSite | null): Pick<BlockPageRequest, 'filter' | 'stacks'> {
  return { filter: { ...filter, stackText: site?.label ?? filter.stackText }, stacks: site?.stacks };
}
