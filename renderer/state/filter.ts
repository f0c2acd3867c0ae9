import type { BlockFilter } from '../../db/queries/trace-source.ts';

export const isSearching = ({ stackText }: BlockFilter): boolean => Boolean(stackText?.trim());

export const isFiltering = ({ stackText, ...rest }: BlockFilter): boolean =>
  isSearching({ stackText }) || Object.values(rest).some((part) => part !== undefined);
