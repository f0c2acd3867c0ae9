// Usage: node scripts/run.js SCRIPT [ARGS…]. Does a fresh clone's set-up, from any Node that npm itself runs on:
// installs the locked packages, a current Node among them, and runs SCRIPT with that.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkoutNode, handOver, nodeIsAtLeast } from '../bin/modern-node.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

function isInstalled() {
  const { packages } = readJson('package-lock.json');
  return Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every((name) => {
    const folder = `node_modules/${name}`;
    return (
      existsSync(`${folder}/package.json`) && readJson(`${folder}/package.json`).version === packages[folder].version
    );
  });
}

function install() {
  console.error('Installing packages…');
  // Packages warn that they want a newer Node, which is one of the things being installed.
  const command = 'npm install --no-save --include=dev --no-audit --no-fund --loglevel=error';
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (!isInstalled()) install();

// The scripts are TypeScript, which Node runs as it is from 22.18.
const node = checkoutNode() ?? (nodeIsAtLeast(22, 18) ? process.execPath : null);
if (node) {
  process.env.PATH = path.dirname(node) + path.delimiter + process.env.PATH;
  handOver(node, process.argv.slice(2));
} else {
  console.error('The npm package `node` holds no program. Allow its install script, or use Node.js 22.18 or later.');
  process.exitCode = 1;
}
