// `npm start [-- TRACE…]`: prints a trace's findings and shows it. The default is a bundled recording.
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { NoWindowError, runApp } from '../cli/launch-app.ts';
import { mustRunNode, runNode } from './steps.ts';

const BAD_INPUT = 2;
const EXAMPLE = 'examples/transformers-offloaded-cache';

const given = process.argv.slice(2).map((each) => path.resolve(process.env.INIT_CWD ?? '.', each));
const traces = given.length > 0 ? given : [EXAMPLE];
const output = path.resolve('build', path.parse(traces[0]!).name);
const database = `${output}.memlane`;

mustRunNode('scripts/build.ts');
mkdirSync('build', { recursive: true });
mustRunNode('bin/memlane.js', 'import', ...traces, '-o', database);
console.log(`\n$ memlane check ${path.relative('.', database)}\n`);
// Its other statuses are about the trace: the example is meant to have errors.
if (runNode('bin/memlane.js', 'check', database) === BAD_INPUT) process.exit(BAD_INPUT);

try {
  await runApp([database]);
} catch (error) {
  if (!(error instanceof NoWindowError)) throw error;
  console.log(`\nMemlane ${error.message}. This report has the same views, in any browser:`);
  mustRunNode('bin/memlane.js', 'report', database, '-o', `${output}.html`);
}
