import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { app, Menu, nativeTheme } from 'electron';
import { builtFile } from '../service/paths.ts';
import { NO_ACCEPTING_FILES, pathsOf } from '../service/sessions/accepting-files.ts';
import { AppWindow } from './app-window.ts';
import { answerRequests } from './ipc.ts';
import { setMenu } from './menu.ts';
import { confinePages, setUpPageSession } from './page-session.ts';
import { settings, settingsEvents } from './settings.ts';

/** The most recently focused comes first. */
let windows: AppWindow[] = [];

function newWindow(): AppWindow {
  const created = new AppWindow(refreshMenu);
  const others = () => windows.filter((each) => each !== created);
  windows.unshift(created);
  created.window.on('focus', () => {
    windows = [created, ...others()];
    refreshMenu();
  });
  created.window.on('closed', () => {
    windows = others();
    refreshMenu();
  });
  return created;
}

const emptyWindow = (): AppWindow => (windows[0]?.content.isEmpty ? windows[0] : newWindow());

let menuShows = '';

function refreshMenu(): void {
  const hasTrace = Boolean(windows[0]?.content.state.trace);
  const accepts = pathsOf(windows[0]?.content.accepting ?? NO_ACCEPTING_FILES).length > 0;
  // Replacing the menu closes it under the user's pointer.
  const shows = JSON.stringify([hasTrace, accepts, settings()]);
  if (shows === menuShows) return;
  menuShows = shows;
  setMenu({ window: () => windows[0] ?? newWindow(), emptyWindow, newWindow, hasTrace, accepts });
}

function applySettings(): void {
  nativeTheme.themeSource = settings().theme;
  refreshMenu();
}

function pathsOnCommandLine(): string[] {
  const words = process.argv.slice(1).filter((word) => !word.startsWith('-'));
  // Outside a packaged app the first word is the app's own folder. Linux desktops pass URLs.
  return words
    .slice(process.defaultApp ? 1 : 0)
    .map((word) => (word.startsWith('file://') ? fileURLToPath(word) : path.resolve(word)));
}

/** The values of a flag that is given as `--name=FILE`. */
function filesOnCommandLine(name: string): string[] {
  const flag = `--${name}=`;
  return process.argv.filter((word) => word.startsWith(flag)).map((word) => path.resolve(word.slice(flag.length)));
}

function start(): void {
  setUpPageSession();
  answerRequests((event) => windows.find(({ window }) => window.webContents === event.sender)?.requests);
  settingsEvents.on('change', applySettings);
  applySettings();
  app.setAboutPanelOptions({
    applicationName: app.name,
    applicationVersion: app.getVersion(),
    iconPath: builtFile('icon.png'),
  });
  app.on('activate', () => windows.length === 0 && newWindow());

  const paths = pathsOnCommandLine();
  const first = newWindow();
  const accepting = { suppressions: filesOnCommandLine('suppressions'), baseline: filesOnCommandLine('baseline') };
  first.content.accept(accepting).then(
    () => first.requests.openPaths(paths),
    (error) => first.content.showError(error),
  );
  // Tells `memlane open` that there is a window.
  if (process.env.MEMLANE_ANNOUNCE_WINDOW) console.log(process.env.MEMLANE_ANNOUNCE_WINDOW);
  delete process.env.MEMLANE_ANNOUNCE_WINDOW;
}

confinePages();
Menu.setApplicationMenu(null);
const started = app.whenReady().then(start);

// macOS sends the files that are opened in Finder or dropped on the Dock icon, perhaps before the app is ready.
app.on('open-file', async (event, file) => {
  event.preventDefault();
  await started;
  await emptyWindow().requests.openPaths([file]);
});
app.on('window-all-closed', () => process.platform !== 'darwin' && app.quit());
