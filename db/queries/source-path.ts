// How much of a source file's path goes into what is shared. No form names a home folder.
import { baseName } from '../../analysis/units.ts';

const IN_PACKAGE = /^.*[\\/](?:site|dist)-packages[\\/](.+)$/s;
const HOME = /^(?:.*[\\/](?:home|users)[\\/][^\\/]+|\/root)(?=[\\/])/is;
const FOLDERS_KEPT = 2;

/** A package's file from the package's root, and any other by itself. */
export const packagePath = (file: string): string => IN_PACKAGE.exec(file)?.[1] ?? baseName(file);

/** As `packagePath`, but any other file keeps its nearest folders, since a library may be a checkout or a header. */
export function tellingPath(file: string): string {
  if (IN_PACKAGE.test(file)) return packagePath(file);
  const parts = file.replace(HOME, '').split(/[\\/]/).filter(Boolean);
  return parts.slice(-FOLDERS_KEPT - 1).join('/');
}
