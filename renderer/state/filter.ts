import type { BlockFilter } from '../../db/queries/trace-source.ts';

export const isFiltering = ({ stackText, ...rest }: BlockFilter): boolean =>
  Boolean(stackText?.trim()) || Object.values(rest).some((part) => part !== undefined);
