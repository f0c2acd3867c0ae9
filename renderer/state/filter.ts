import type { BlockFilter } from '../../db/queries/trace-source.ts';

export const isFiltering = (filter: BlockFilter): boolean => Object.values(filter).some((part) => part !== undefined);
