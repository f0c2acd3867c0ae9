// Starts the built app under Playwright. It imports nothing from vitest, so benchmarks use it too.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { electronArguments, findElectron } from '../../cli/launch-app.ts';
import type { AcceptingFiles } from '../../service/sessions/messages.ts';

export interface LaunchOptions {
  traces?: string[];
  accepting?: AcceptingFiles;
  theme?: 'light' | 'dark';
  size?: { width: number; height: number };
  env?: Record<string, string>;
  /** To start again with the settings of an earlier run. */
  userData?: string;
}

export interface RunningApp {
  app: ElectronApplication;
  inMain: ElectronApplication['evaluate'];
  page: Page;
  /** Uncaught errors and console errors of the page, policy violations included. */
  errors: string[];
  menu(id: string): Promise<void>;
  /** Answers every native dialog of that kind from now on. */
  answerOpenDialog(paths: string[]): Promise<void>;
  answerSaveDialog(file: string): Promise<void>;
  close(): Promise<void>;
}

/** The environment for a display: the user's, or else a virtual one that ends with its last client. */
export async function display(): Promise<{ env: Record<string, string>; stop(): void }> {
  if (process.platform !== 'linux' || process.env.DISPLAY) return { env: {}, stop() {} };
  const xvfb = spawn('Xvfb', ['-displayfd', '3', '-screen', '0', '2560x1600x24', '-nolisten', 'tcp', '-noreset'], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  const stop = () => {
    process.off('exit', stop);
    xvfb.kill();
  };
  process.on('exit', stop);
  await once(xvfb, 'spawn');
  const [number] = await once(xvfb.stdio[3] as Readable, 'data');
  return { env: { DISPLAY: `:${String(number).trim()}` }, stop };
}

export async function launchApp(options: LaunchOptions = {}): Promise<RunningApp> {
  const { traces = [], theme = 'light', size = { width: 1440, height: 900 } } = options;
  const userData = options.userData ?? mkdtempSync(path.join(tmpdir(), 'memlane-user-'));
  if (!options.userData)
    writeFileSync(path.join(userData, 'settings.json'), JSON.stringify({ theme, windowSize: size }));
  const screen = await display();
  const app = await _electron.launch({
    executablePath: findElectron(),
    args: [...electronArguments(traces, options.accepting), `--user-data-dir=${userData}`],
    env: { ...(process.env as Record<string, string>), ...screen.env, ...options.env },
    colorScheme: null,
  });
  const page = await app.firstWindow();
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));

  // Electron may collect an inspector call's promise before it has answered. So each result is kept, to be asked for again.
  let calls = 0;
  const inMain = (run, argument) => {
    const later = `new Promise((go) => setImmediate(go)).then(() => (${run})(electron, argument))`;
    const once = new Function('electron', 'argument', `return (globalThis.results ??= [])[${calls++}] ??= ${later}`);
    return app.evaluate(once, argument).catch((error) => {
      if (!/garbage collected/.test(error.message)) throw error;
      return app.evaluate(once, argument);
    });
  };

  return {
    app,
    inMain,
    page,
    errors,
    menu: (id) => inMain(({ Menu }, id) => void Menu.getApplicationMenu()!.getMenuItemById(id)!.click(), id),
    answerOpenDialog: (filePaths) =>
      inMain(({ dialog }, filePaths) => {
        dialog.showOpenDialog = async () => ({ canceled: filePaths.length === 0, filePaths });
      }, filePaths),
    answerSaveDialog: (filePath) =>
      inMain(({ dialog }, filePath) => {
        dialog.showSaveDialog = async () => ({ canceled: false, filePath });
      }, filePath),
    async close() {
      // Destroying a window skips its question about an unsaved recording.
      await app
        .evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().forEach((each) => each.destroy()))
        .catch(() => {});
      await app.close();
      screen.stop();
      if (!options.userData) rmSync(userData, { recursive: true, force: true });
    },
  };
}
