// `npm run bench [-- NAME…]`: runs the benchmarks one after another. Each prints a Markdown table.
import { globSync } from 'node:fs';
import path from 'node:path';
import { mustRunNode, runNode } from './steps.ts';

const all = globSync('test/bench/*.bench.ts').map((file) => path.basename(file, '.bench.ts'));
const names = process.argv.length > 2 ? process.argv.slice(2) : all.sort();
const unknown = names.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark named ${unknown}; there are ${all.join(', ')}.`);
  process.exit(2);
}

mustRunNode('scripts/build.ts');
const failed = names.filter((name) => {
  console.log(`\n## ${name}\n`);
  return runNode(`test/bench/${name}.bench.ts`) !== 0;
});
if (failed.length > 0) {
  console.error(`\nFailed: ${failed.join(', ')}`);
  process.exitCode = 1;
}
