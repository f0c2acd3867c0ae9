import { cpSync, existsSync, globSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { buildAgent } from '../../collector/agent/build.ts';
import examples from '../../examples/index.json' with { type: 'json' };
import { bundle, FOR_BROWSER, FOR_NODE, writeOutput } from './bundle.ts';
import { licenceNotices } from './licences.ts';

const copy = (source: string, output: string) => writeOutput(output, readFileSync(source));
const workers = () =>
  Object.fromEntries(globSync('service/**/*-worker.ts').map((file) => [path.basename(file, '.ts'), file]));

/** Each writes its part of dist/, and needs nothing from the others. */
export const TARGETS: Record<string, () => Promise<void>> = {
  async cli() {
    const inputs = await bundle({
      ...FOR_NODE,
      entryPoints: { cli: 'cli/main.ts', 'serve-process': 'serve/child-process.ts', ...workers() },
    });
    writeOutput('dist/licences/cli.txt', licenceNotices(inputs));
  },

  async electron() {
    const entryPoints = { 'electron-main': 'electron/main.ts', 'trace-service': 'electron/utility-process.ts' };
    const inputs = await bundle({ ...FOR_NODE, entryPoints: { ...entryPoints, ...workers() } });
    // A sandboxed preload script cannot be a module.
    await bundle({
      entryPoints: ['electron/preload.ts'],
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      external: ['electron'],
    });
    copy('electron/icon.png', 'dist/icon.png');
    writeOutput('dist/licences/electron.txt', licenceNotices(inputs));
  },

  async renderer() {
    const inputs = await bundle({
      ...FOR_BROWSER,
      entryPoints: { app: 'renderer/shell/main.tsx', served: 'renderer/served/main.tsx' },
      outdir: 'dist/renderer',
    });
    copy('renderer/shell/index.html', 'dist/renderer/index.html');
    copy('renderer/shell/icon.svg', 'dist/renderer/icon.svg');
    writeOutput('dist/licences/renderer.txt', licenceNotices(inputs));
  },

  async report() {
    const outdir = 'dist/report';
    const page = await bundle({ ...FOR_BROWSER, outdir, entryPoints: { page: 'renderer/report/main.tsx' } });
    const worker = await bundle({
      ...FOR_BROWSER,
      outdir,
      entryPoints: ['renderer/report/worker.ts'],
      // Browsers do not start a module worker from a page that was opened as a file.
      format: 'iife',
      define: { 'import.meta.url': 'location.href' },
    });
    copy('node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm', `${outdir}/sqlite3.wasm`);
    copy('renderer/shell/icon.svg', `${outdir}/icon.svg`);
    writeOutput(`${outdir}/licences.txt`, licenceNotices([...page, ...worker]));
  },

  async agent() {
    const skip = (reason: string) => console.error(`Skipped the agent, which only recording needs: ${reason}.`);
    try {
      if (!existsSync('dist/agent')) console.error('Building the agent…');
      const reason = buildAgent();
      if (reason) skip(reason);
    } catch (error) {
      // An odd compiler must not keep anyone from viewing traces.
      if (!['install', 'ci', 'start'].includes(process.env.npm_command ?? '')) throw error;
      skip((error as Error).message);
    }
  },

  async examples() {
    for (const { id } of examples) {
      const source = [`examples/${id}`, `test/fixtures/traces/pytorch/${id}`].find((each) => existsSync(each));
      // A log left from an earlier recording would open as a second process.
      rmSync(`dist/examples/${id}`, { recursive: true, force: true });
      // The app would list what the program printed as a skipped file.
      const filter = (file: string) => !file.endsWith('output.txt');
      if (source) cpSync(source, `dist/examples/${id}`, { recursive: true, filter });
    }
  },
};
