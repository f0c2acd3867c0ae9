import { existsSync } from 'node:fs';
import { builtFile } from '../service/paths.ts';
import index from '../examples/index.json' with { type: 'json' };
import type { Example } from '../renderer/shell/requests.ts';

/** An example's id is its name under dist/examples. */
export const EXAMPLES: Example[] = index.filter(({ id }) => existsSync(builtFile('examples', id)));

export function examplePath(id: string): string {
  if (!EXAMPLES.some((example) => example.id === id)) throw new Error(`There is no example named ${id}.`);
  return builtFile('examples', id);
}
