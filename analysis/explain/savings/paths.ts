// Paths of references, such as `trainer.cache['logits']`, as their steps.

const STEP = /\[[^\]]*\]|\.?[^.[]+/g;
/** PyTorch keeps a module's attributes in these dictionaries. */
const MODULE_ATTRIBUTE = /\._(?:modules|parameters|buffers)\[(?:'([^']*)'|…)\]/g;

export const isItem = (step: string | undefined): boolean => step?.startsWith('[') === true;

/** As the program would spell it, but for the numbers of layers. */
export function stepsOf(path: string): string[] {
  const plain = path.replace(MODULE_ATTRIBUTE, (_, name = '0') => (/^\d+$/.test(name) ? '[…]' : `.${name}`));
  return plain.match(STEP) ?? [];
}

/** Those tell only one container's items apart. */
export function withoutLastItems(steps: string[]): string[] {
  return steps.slice(0, steps.findLastIndex((step) => step !== '[…]') + 1);
}

export function commonStart(paths: string[][]): string[] {
  const [first = []] = paths;
  const differs = first.findIndex((step, index) => paths.some((other) => other[index] !== step));
  return differs < 0 ? first : first.slice(0, differs);
}
