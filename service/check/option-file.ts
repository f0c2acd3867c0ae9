import { readFile } from 'node:fs/promises';
import { InputError } from '../../collector/input-error.ts';

/** The text of a small file that a flag names. */
export async function readOptionFile(path: string): Promise<string> {
  try {
    return new TextDecoder().decode(await readFile(path));
  } catch (error) {
    throw new InputError(path, `cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}
