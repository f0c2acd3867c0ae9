// `npm run package [-- ELECTRON-BUILDER ARGUMENTS…]`: builds the stand-alone app for this system into release/.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import manifest from '../package.json' with { type: 'json' };
import { mustRunNode } from './steps.ts';

const STAGE = 'build/app';
const SQLITE = 'node_modules/better-sqlite3';

const installedVersion = (folder: string): string => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')).version;
const writeJson = (file: string, value: unknown) => writeFileSync(file, JSON.stringify(value, null, 2));

// The npm package depends on `electron`, which electron-builder refuses in an app. So the app gets its own manifest.
function stage(): void {
  rmSync(STAGE, { recursive: true, force: true });
  mkdirSync(STAGE, { recursive: true });
  const filter = (file: string) => !/(cli|serve-process)\.js$|served\.\w+$|__pycache__|memlane-[^/]*\.whl$/.test(file);
  cpSync('dist', `${STAGE}/dist`, { recursive: true, filter });
  // The rest of it, and its one dependency, serve only to compile it.
  for (const part of ['lib', 'prebuilds', 'LICENSE'])
    cpSync(`${SQLITE}/${part}`, `${STAGE}/${SQLITE}/${part}`, { recursive: true });
  const sqlite = { name: 'better-sqlite3', version: installedVersion(SQLITE), main: 'lib/index.js' };
  writeJson(`${STAGE}/${SQLITE}/package.json`, sqlite);
  const { name, productName, version, description, license, type, main } = manifest;
  const dependencies = { [sqlite.name]: sqlite.version };
  writeJson(`${STAGE}/package.json`, {
    name,
    productName,
    version,
    description,
    license,
    type,
    main,
    desktopName: 'memlane-app.desktop',
    dependencies,
  });
}

mustRunNode('scripts/build.ts');
stage();
const local = process.env.ELECTRON_OVERRIDE_DIST_PATH;
const electron = local
  ? [`-c.electronDist=${local}`, `-c.electronVersion=${readFileSync(`${local}/version`, 'utf8').trim()}`]
  : [`-c.electronVersion=${installedVersion('node_modules/electron')}`];
mustRunNode('node_modules/electron-builder/cli.js', ...electron, ...process.argv.slice(2));
