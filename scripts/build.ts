import { globSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

const workers = globSync('cli/*-worker.ts').map((file) => [path.basename(file, '.ts'), file]);

await build({
  entryPoints: { cli: 'cli/main.ts', ...Object.fromEntries(workers) },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'esm',
  external: ['better-sqlite3', 'electron'],
  // Bundled CommonJS libraries still call require().
  banner: { js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);" },
});
