// `npm test [-- VITEST ARGUMENTS…]`
import { findElectron, NoWindowError } from '../cli/launch-app.ts';
import { mustRunNode } from './steps.ts';

mustRunNode('scripts/build.ts');
try {
  findElectron();
} catch (error) {
  // The tests that need it are skipped by name.
  if (!(error instanceof NoWindowError)) throw error;
}
const reporters = ['--reporter=default', '--reporter=./scripts/skip-reporter.ts'];
mustRunNode('node_modules/vitest/vitest.mjs', 'run', ...reporters, ...process.argv.slice(2));
