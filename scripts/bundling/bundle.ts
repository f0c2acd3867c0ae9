import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, type BuildOptions } from 'esbuild';

/** Replaces a file in one step, so that a running program never reads half of it. */
export function writeOutput(file: string, content: string | Uint8Array): void {
  mkdirSync(path.dirname(file), { recursive: true });
  const temporary = `${file}.${process.pid}.tmp`;
  writeFileSync(temporary, content);
  renameSync(temporary, file);
}

/** Gives the source files that went in. */
export async function bundle(options: BuildOptions): Promise<string[]> {
  const defaults = { outdir: 'dist', bundle: true, logLevel: 'error' } as const;
  const { outputFiles, metafile } = await build({ ...defaults, ...options, metafile: true, write: false });
  for (const output of outputFiles) writeOutput(output.path, output.contents);
  return Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
}

export const FOR_NODE = {
  platform: 'node',
  format: 'esm',
  target: 'node22',
  external: ['better-sqlite3', 'electron'],
  // Bundled CommonJS libraries still call require().
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
} satisfies BuildOptions;

export const FOR_BROWSER = {
  platform: 'browser',
  format: 'esm',
  target: ['chrome120', 'firefox121', 'safari17'],
  minify: !process.env.MEMLANE_DEBUG,
  legalComments: 'none',
  define: { 'process.env.NODE_ENV': process.env.MEMLANE_DEBUG ? '"development"' : '"production"' },
  loader: { '.svg': 'dataurl', '.woff2': 'dataurl' },
} satisfies BuildOptions;
