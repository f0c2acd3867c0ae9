import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { ROOT } from '../support/needs.ts';

const IMPORT = `import { withProgress } from './cli/with-trace.ts';
await withProgress(async () => process.emit('SIGHUP', 'SIGHUP'));`;

it.each([
  ['goes on under nohup', '1', 0],
  ['ends otherwise', '', 129],
])('at a hangup, an import %s', (_, MEMLANE_NOHUP, status) => {
  const options = { cwd: ROOT, env: { ...process.env, MEMLANE_NOHUP } };
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', IMPORT], options).status).toBe(status);
});
