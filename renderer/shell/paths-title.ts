import { baseName } from '../ui/format.ts';

/** "rank0.pickle and 7 more". */
export function pathsTitle([first = '', ...others]: string[]): string {
  return baseName(first) + (others.length > 0 ? ` and ${others.length} more` : '');
}
