// `npm run wheel`: builds dist/memlane-*.whl, which holds all of Memlane but the desktop window.
import { spawnSync } from 'node:child_process';
import { globSync, rmSync, statSync } from 'node:fs';
import { mustRunNode } from './steps.ts';

const wheels = () => globSync('dist/memlane-*.whl');

mustRunNode('scripts/build.ts');
// One of another version or platform would make `pip install dist/memlane-*.whl` ambiguous.
for (const stale of wheels()) rmSync(stale);
const { status, error } = spawnSync('python3', ['collector/agent/wheel/build.py', 'dist/agent', 'dist'], {
  stdio: 'inherit',
});
if (error) console.error(`The wheel is built with python3 and pip: ${error.message}`);
if (status !== 0) process.exit(status ?? 1);
for (const wheel of wheels()) console.log(`Wrote ${wheel} (${(statSync(wheel).size / 1e6).toFixed(1)} MB)`);
