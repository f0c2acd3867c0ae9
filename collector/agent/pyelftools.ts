// pyelftools travels with the runner as its own wheel, licence included, since a GPU host may have no network.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

const VERSION = '0.33';
const SHA256 = 'f215ad5f47d3f1373a21496a6c9e0707c622840d0622f23ff7ce08678b020036';
const WHEEL = `pyelftools-${VERSION}-py3-none-any.whl`;
const RUNNER = path.join(import.meta.dirname, 'python/memlane_run');

/** Puts the wheel beside the runner's sources, where `make` finds it. Returns why it could not, or null. */
export function fetchPyelftools(): string | null {
  if (existsSync(path.join(RUNNER, WHEEL))) return null;
  const partial = mkdtempSync(path.join(import.meta.dirname, '.partial-'));
  try {
    writeFileSync(path.join(partial, 'wanted.txt'), `pyelftools==${VERSION} --hash=sha256:${SHA256}\n`);
    const options = ['--quiet', '--no-deps', '--only-binary=:all:', '--no-input', '--retries=1', `--dest=${partial}`];
    const pip = spawnSync('python3', ['-m', 'pip', 'download', ...options, '-r', path.join(partial, 'wanted.txt')], {
      encoding: 'utf8',
      env: { ...process.env, PIP_REQUIRE_VIRTUALENV: 'false', PIP_DISABLE_PIP_VERSION_CHECK: 'true' },
    });
    if (pip.status !== 0) return pip.error ? 'python3 is needed' : pip.stderr.trim().split('\n').at(-1)!;
    renameSync(path.join(partial, WHEEL), path.join(RUNNER, WHEEL));
    return null;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
