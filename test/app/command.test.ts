// `memlane [TRACE…]` where it cannot do its job.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { describeNeeding, ROOT } from '../support/needs.ts';
import { temporaryFolder } from '../support/traces.ts';

function memlane(
  args: string[],
  env: Record<string, string | undefined> = {},
  root = ROOT,
  nodeOptions: string[] = [],
) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...nodeOptions, path.join(root, 'bin/memlane.js'), ...args],
    {
      encoding: 'utf8',
      env: { ...process.env, DISPLAY: undefined, WAYLAND_DISPLAY: undefined, ...env },
    },
  );
  return { status, stdout, stderr };
}

const refusal = (cause: string) => ({
  status: 2,
  stdout: '',
  stderr: expect.stringMatching(new RegExp(`^memlane: .*${cause}.*\\n$`)),
});

it('refuses a mistyped command, a missing file and an unknown option in one line', () => {
  expect(memlane(['chekc', 'run.memlane'])).toEqual(refusal('chekc: no such command or file .*check'));
  expect(memlane(['missing.pickle'])).toEqual(refusal('missing.pickle: no such file'));
  expect(memlane(['--jsn'])).toEqual(refusal('unknown option'));
});

describeNeeding({ what: 'Linux', met: () => process.platform === 'linux' }, 'without a window', () => {
  it('names the display, and the server and the report as ways out', () => {
    expect(memlane([])).toEqual(refusal('there is no display.*memlane serve TRACE.*memlane report'));
    expect(memlane([ROOT])).toEqual(refusal(`memlane serve '?${ROOT}`));
  });

  it('names Electron', () => {
    const env = { DISPLAY: ':0', ELECTRON_OVERRIDE_DIST_PATH: temporaryFolder() };
    expect(memlane([], env)).toEqual(refusal('there is no .*electron'));
  });

  it('names a library that Electron lacks', () => {
    const folder = temporaryFolder();
    const script =
      '#!/bin/sh\necho "electron: error while loading shared libraries: libgtk-3.so.0: cannot open" >&2; exit 127';
    writeFileSync(path.join(folder, 'electron'), script, { mode: 0o755 });
    expect(memlane([], { DISPLAY: ':0', ELECTRON_OVERRIDE_DIST_PATH: folder })).toEqual(
      refusal('libgtk-3.so.0 is not installed'),
    );
  });
});

describe('on an old Node', () => {
  const root = temporaryFolder();
  const old = [
    '--import',
    `data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '22.11.0' })`,
  ];
  cpSync(path.join(ROOT, 'bin'), path.join(root, 'bin'), { recursive: true });
  mkdirSync(path.join(root, 'dist'));
  writeFileSync(path.join(root, 'package.json'), '{ "type": "module" }');
  writeFileSync(
    path.join(root, 'dist/cli.js'),
    'console.log(process.versions.node, process.argv[2]); process.exitCode = 3',
  );

  it('says so', () =>
    expect(memlane([], {}, root, old)).toEqual(refusal('needs Node.js 22.15 or later, and this is 22.11.0')));

  it("hands over to a checkout's own Node", () => {
    mkdirSync(path.join(root, 'node_modules/node/bin'), { recursive: true });
    symlinkSync(process.execPath, path.join(root, 'node_modules/node/bin', path.basename(process.execPath)));
    expect(memlane(['a b'], {}, root, old)).toEqual({
      status: 3,
      stdout: `${process.versions.node} a b\n`,
      stderr: '',
    });
  });
});
