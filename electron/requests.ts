import { writeFile } from 'node:fs/promises';
import { app, shell, type BrowserWindow } from 'electron';
import { remoteAnswerers } from '../db/queries/remote/answer.ts';
import { chooseOutput, choosePaths } from './dialogs.ts';
import { locateSource, openInEditor } from './editor.ts';
import { examplePath } from './examples.ts';
import { messageOf, type RequestHandlers } from './ipc.ts';
import { changeSettings, rememberRecent, settings } from './settings.ts';
import { Closed } from './trace-session.ts';
import type { WindowContent } from './window-content.ts';

/** What a window does for its page and for the menus. */
export function requestHandlers(window: BrowserWindow, content: WindowContent): RequestHandlers {
  /** Makes an action whose failure appears in the window. */
  function action<Args extends unknown[]>(run: (...args: Args) => unknown) {
    return async (...args: Args) => {
      try {
        await run(...args);
      } catch (error) {
        if (!(error instanceof Closed)) content.update({ notice: { tone: 'error', text: messageOf(error) } });
      }
    };
  }

  const openPaths = action(async (paths: string[] = []) => {
    if (paths.length > 0 && (await content.open(paths))) rememberRecent(paths);
  });

  return {
    state: () => content.state,
    query(trace, query) {
      if (trace !== content.session.id) throw new Error('The trace was closed.');
      return content.session.ask(query);
    },

    openPaths,
    chooseTrace: async (kind) => openPaths(await choosePaths(window, kind, 'Open a trace')),
    openRecent: (index) => openPaths(settings().recent[index]),
    openExample: action((id) => content.open([examplePath(id)])),
    cancelOpening: () => content.cancelOpening(),
    closeTrace: action(async () => (await content.mayReplace()) && content.clear()),

    async pickComparison() {
      const paths = await choosePaths(window, 'files', 'Compare with another trace');
      const other = paths.length > 0 ? await content.import(paths) : null;
      if (!other) return null;
      try {
        return await remoteAnswerers(other.ask).insights.profile({ at: 'peak' });
      } finally {
        void other.close();
      }
    },

    chooseWorkingFolder: async () => (await choosePaths(window, 'folder', 'Choose the working folder'))[0] ?? null,

    openInEditor: action(({ file, line }) =>
      openInEditor(locateSource(file, [content.folder, process.cwd()]), Math.max(line ?? 1, 1), {
        editor: settings().editor,
        handlesUrl: (url) => app.getApplicationNameForProtocol(url) !== '',
        openUrl: (url) => shell.openExternal(url),
      }),
    ),
    saveImage: action(async ({ name, png }) => {
      const file = await chooseOutput(window, name, 'png');
      if (file) await writeFile(file, png);
    }),

    setTheme: (theme) => changeSettings({ theme }),
    showDialog: (dialog) => content.update({ dialog }),
    dismissNotice: () => content.update({ notice: null }),
  };
}
