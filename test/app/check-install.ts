// `npm run check-install [-- CHECK…]`: installs Memlane outside the checkout in every way that users can, and uses each copy.
// It needs Linux and the npm registry. The git installs take the last commit; the others take the working tree.
import assert from 'node:assert/strict';
import { spawn, spawnSync, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { chromium, expect } from '@playwright/test';
import { electronArguments } from '../../cli/launch-app.ts';
import { PACKAGE_ROOT } from '../../service/paths.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { display } from './launch.ts';

const work = scratchFolder().path;
const screen = await display();
const EXAMPLE = path.join(PACKAGE_ROOT, 'examples/transformers-offloaded-cache');

function run(command: string[], options: SpawnOptions, expectedStatus = 0): string {
  const { status, stdout, stderr } = spawnSync(command[0]!, command.slice(1), { ...options, encoding: 'utf8' });
  assert.equal(status, expectedStatus, `${command.join(' ')}\n${stdout}${stderr}`);
  return `${stdout}${stderr}`;
}

/** A laptop's environment: every program on the PATH but the compilers, and no CUDA. */
function withoutCompiler(): NodeJS.ProcessEnv {
  const bin = path.join(work, 'bin');
  mkdirSync(bin);
  for (const folder of process.env
    .PATH!.split(':')
    .filter((each) => existsSync(each) && !each.startsWith(PACKAGE_ROOT))) {
    for (const name of readdirSync(folder).filter(
      (each) => !/(^|-)(g?cc|[cg]\+\+|clang.*|nvcc|g?make|node)(-\d+)?$/.test(each),
    )) {
      if (existsSync(path.join(folder, name)) && !existsSync(path.join(bin, name)))
        symlinkSync(realpathSync(path.join(folder, name)), path.join(bin, name));
    }
  }
  symlinkSync(process.execPath, path.join(bin, 'node'));
  return { ...process.env, PATH: bin, CUDA_HOME: path.join(work, 'no-cuda') };
}

async function checkPackage(source: string, env: NodeJS.ProcessEnv, hasAgent: boolean): Promise<void> {
  const cwd = scratchFolder(work).path;
  const options = { cwd, env: { ...env, ...screen.env, XDG_CONFIG_HOME: cwd } };
  const memlane = path.join(cwd, 'node_modules/.bin/memlane');
  writeFileSync(path.join(cwd, 'package.json'), '{}');
  run(['npm', 'install', source], options);

  run([memlane, 'import', EXAMPLE, '-o', 'run.memlane'], options);
  assert.match(run([memlane, 'check', 'run.memlane'], options, 1), /unsafe-reuse/);
  run([memlane, 'report', 'run.memlane', '-o', 'run.html'], options);
  if (hasAgent) {
    run([memlane, 'agent', 'agent'], options);
    assert.match(run([path.join(cwd, 'agent/memlane-run'), '--help'], options), /LOGDIR/);
  } else {
    assert.match(run([memlane, 'agent', 'agent'], options, 2), /^memlane: .*agent.*\n$/);
  }

  const app = spawn(memlane, ['run.memlane'], { ...options, stdio: 'inherit' });
  const settings = path.join(cwd, 'Memlane/settings.json');
  try {
    // A trace joins the recent files once the app has opened it.
    await expect
      .poll(() => existsSync(settings) && readFileSync(settings, 'utf8'), { timeout: 60_000 })
      .toMatch(/run\.memlane/);
  } finally {
    app.kill();
  }
  assert.deepEqual(await once(app, 'exit'), [0, null]);
}

/** Its fuses shut out Playwright's usual way in, so this goes through Chromium's debugging port. */
async function checkStandAlone(): Promise<void> {
  run([process.execPath, 'scripts/package.ts', '--dir', `-c.directories.output=${work}/release`], {
    cwd: PACKAGE_ROOT,
  });
  const sandbox = electronArguments([]).filter((each) => each.startsWith('--'));
  // Enough to be imported by worker threads, whose script lies inside the app's archive.
  const ranks = scratchFolder(work).path;
  const snapshot = readFileSync(path.join(PACKAGE_ROOT, 'dist/examples/llama.pickle'));
  for (let rank = 0; rank * snapshot.length < 10e6; rank++) writeFileSync(`${ranks}/rank${rank}.pickle`, snapshot);
  const args = [...sandbox, ranks, '--remote-debugging-port=0', `--user-data-dir=${work}/user`];
  const app = spawn(`${work}/release/linux-unpacked/memlane-app`, args, { env: { ...process.env, ...screen.env } });
  try {
    let endpoint = '';
    createInterface(app.stderr).on('line', (line) => (endpoint ||= /ws:\S+/.exec(line)?.[0] ?? ''));
    await expect.poll(() => endpoint, { timeout: 60_000 }).not.toBe('');
    const context = (await chromium.connectOverCDP(endpoint)).contexts()[0]!;
    const page = context.pages()[0] ?? (await context.waitForEvent('page'));
    await page.locator('[data-drawn=fresh]').waitFor({ timeout: 120_000 });
    await page.evaluate(() => void window.memlane.closeTrace());
    await page.getByRole('button', { name: /A race in transformers/ }).click();
    await page.getByRole('article', { name: 'Finding' }).getByText('cache_utils.py').first().waitFor();
  } finally {
    app.kill();
  }
  await once(app, 'exit');
}

function pack(): string {
  run(['npm', 'pack', '--pack-destination', work], { cwd: PACKAGE_ROOT });
  return path.join(
    work,
    readdirSync(work).find((name) => name.endsWith('.tgz'))!,
  );
}

const laptop = withoutCompiler();
const git = `git+file://${PACKAGE_ROOT}`;
const agentBuildsHere = () => existsSync(path.join(PACKAGE_ROOT, 'dist/agent/libmemlane.so'));

const CHECKS: Record<string, () => Promise<void>> = {
  'tarball-without-compiler': () => checkPackage(pack(), laptop, agentBuildsHere()),
  'git-without-compiler': () => checkPackage(git, laptop, false),
  git: () => checkPackage(git, process.env, agentBuildsHere()),
  'stand-alone': checkStandAlone,
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS)) {
  assert.ok(name in CHECKS, `the checks are ${Object.keys(CHECKS).join(', ')}`);
  await CHECKS[name]();
  console.log(`ok  ${name}`);
}
screen.stop();
