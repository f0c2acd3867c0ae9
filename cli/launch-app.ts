import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { builtFile, PACKAGE_ROOT } from '../service/paths.ts';
import { NO_ACCEPTING_FILES } from '../service/sessions/accepting-files.ts';

/** This machine cannot show the app. The message says what it lacks. */
export class NoWindowError extends Error {
  constructor(cause: string) {
    super(`cannot open a window: ${cause}`);
  }
}

const PROGRAM =
  { darwin: 'Electron.app/Contents/MacOS/Electron', win32: 'electron.exe' }[process.platform as string] ?? 'electron';
const DOWNLOAD_LIMIT_MS = 10 * 60 * 1000;
const WINDOW_IS_OPEN = 'memlane-window-is-open';

/** Electron's program. Its npm package holds none, and fetches it on first use. */
export function findElectron(): string {
  const override = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (override) {
    const program = path.join(override, PROGRAM);
    if (existsSync(program)) return program;
    throw new NoWindowError(`ELECTRON_OVERRIDE_DIST_PATH is set, but there is no ${program}`);
  }
  const folder = electronPackage();
  const program = path.join(folder, 'dist', PROGRAM);
  if (!existsSync(program)) {
    if (process.stderr.isTTY) console.error('Downloading Electron, which happens only once…');
    spawnSync(process.execPath, [path.join(folder, 'install.js')], { stdio: 'ignore', timeout: DOWNLOAD_LIMIT_MS });
  }
  if (existsSync(program)) return program;
  throw new NoWindowError(
    "Electron's binary is missing and could not be downloaded (set ELECTRON_MIRROR, or ELECTRON_OVERRIDE_DIST_PATH to an unpacked Electron)",
  );
}

function electronPackage(): string {
  try {
    return path.dirname(createRequire(import.meta.url).resolve('electron/package.json'));
  } catch {
    throw new NoWindowError('the npm package electron is not installed');
  }
}

export function electronArguments(paths: string[], accepting = NO_ACCEPTING_FILES): string[] {
  // Chromium refuses to start its sandbox as root.
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const flags = (['suppressions', 'baseline'] as const).flatMap((name) =>
    accepting[name].map((file) => `--${name}=${path.resolve(file)}`),
  );
  return [...asRoot, PACKAGE_ROOT, ...flags, ...paths.map((each) => path.resolve(each))];
}

/** Picks the line that explains why Electron did not start, out of all that Chromium logs. */
function causeIn(log: string): string | undefined {
  if (/Missing X server|platform failed to initialize/.test(log)) return 'the display cannot be reached';
  if (/sandbox/i.test(log)) return "this system does not allow Chromium's sandbox (see docs/install.md)";
  return log.match(/error while loading shared libraries: (\S+):/)?.[1]?.concat(' is not installed');
}

/** Resolves when the user quits the app. */
export async function runApp(paths: string[], accepting = NO_ACCEPTING_FILES): Promise<void> {
  if (!existsSync(builtFile('electron-main.js'))) throw new NoWindowError('this installation has no desktop app');
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new NoWindowError('there is no display (DISPLAY and WAYLAND_DISPLAY are unset)');
  }
  const app = spawn(findElectron(), electronArguments(paths, accepting), {
    // Terminals inside Electron apps may leave this set, and it would turn Electron into Node.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, MEMLANE_ANNOUNCE_WINDOW: WINDOW_IS_OPEN },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let opened = false;
  let log = '';
  createInterface(app.stdout).on('line', (line) => (opened ||= line === WINDOW_IS_OPEN));
  app.stderr.on('data', (chunk) => (log = (log + chunk).slice(-10_000)));
  if (process.env.MEMLANE_DEBUG) app.stderr.pipe(process.stderr);

  let interrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => (interrupted = app.kill(signal)));
  const [status, signal] = await once(app, 'close');
  if (status === 0 || interrupted) return;
  const ending = `Electron ended with ${signal ?? `status ${status}`} (MEMLANE_DEBUG=1 shows its log)`;
  throw opened ? new Error(ending) : new NoWindowError(causeIn(log) ?? ending);
}
