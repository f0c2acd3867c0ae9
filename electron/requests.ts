import path from 'node:path';
import { app, shell, type BrowserWindow } from 'electron';
import { remoteAnswerers } from '../db/queries/remote/answer.ts';
import { chooseOutput, choosePaths } from './dialogs.ts';
import { locateSource, openInEditor } from './editor.ts';
import { examplePath } from './examples.ts';
import type { RequestHandlers } from './ipc.ts';
import { changeSettings, rememberRecent, settings } from './settings.ts';
import { writeOutput } from '../service/output-file.ts';
import type { AcceptingFiles } from '../service/sessions/messages.ts';
import { Closed } from '../service/sessions/trace-session.ts';
import type { WindowContent } from './window-content.ts';

/** What no page can ask for. */
export interface MenuRequests {
  loadAccepting(kind: keyof AcceptingFiles): Promise<void>;
  accept(files: AcceptingFiles): Promise<void>;
}

const ACCEPTING_TITLES = { suppressions: 'Load suppression files', baseline: 'Load baselines' };

/** What a window does for its page and for the menus. */
export function requestHandlers(window: BrowserWindow, content: WindowContent): RequestHandlers & MenuRequests {
  /** Makes an action whose failure appears in the window. */
  function action<Args extends unknown[]>(run: (...args: Args) => unknown) {
    return async (...args: Args) => {
      try {
        await run(...args);
      } catch (error) {
        content.showError(error);
      }
    };
  }

  async function write(output: string, writing: Promise<string | void>): Promise<void> {
    content.update({ notice: { tone: 'busy', text: `Writing ${output}…` } });
    const remarks = await writing;
    content.update({ notice: { tone: 'ok', text: remarks ? `Wrote ${output}. ${remarks}` : `Wrote ${output}` } });
  }

  // Recording runs a command. Should a trace ever take a page over, that page must not be able to, so it is
  // replaced when its trace closes.
  let pageHasSeenTrace = false;
  window.webContents.on('did-navigate', () => (pageHasSeenTrace = false));

  const closeTrace = action(async () => {
    if (!(await content.mayReplace())) return;
    if (pageHasSeenTrace) window.webContents.reload();
    content.clear();
  });

  const openPaths = action(async (paths: string[] = []) => {
    if (paths.length > 0 && (await content.open(paths))) rememberRecent(paths);
  });

  return {
    state: () => content.state,
    query(trace, query) {
      if (trace !== content.session.id) throw new Closed();
      pageHasSeenTrace = true;
      return content.session.ask(query);
    },

    openPaths,
    chooseTrace: async (kind) => openPaths(await choosePaths(window, kind, 'Open a trace')),
    openRecent: (index) => openPaths(settings().recent[index]),
    openExample: action((id) => content.open([examplePath(id)])),
    cancelOpening: () => content.cancelOpening(),
    closeTrace,

    accept: action((files) => content.accept(files)),
    loadAccepting: action(async (kind) => {
      const paths = await choosePaths(window, 'files', ACCEPTING_TITLES[kind]);
      if (paths.length > 0) await content.accept({ ...content.accepting, [kind]: paths });
    }),

    saveTrace: action(async () => {
      const session = content.finishedSession;
      const output = await chooseOutput(window, session.title, 'memlane');
      if (!output) return;
      const remark = (stretches: string[]) =>
        stretches.map((file) => `${path.basename(file)} has an earlier stretch of the run.`).join(' ');
      await write(output, content.save(output).then(remark));
      rememberRecent([output]);
    }),
    exportReport: action(async (options) => {
      content.update({ dialog: null });
      const session = content.finishedSession;
      const output = await chooseOutput(window, session.title, 'html');
      if (!output) return;
      await write(
        output,
        content.exportReport(output, options).then((omitted) => omitted.join(' ')),
      );
    }),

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

    record(request) {
      if (pageHasSeenTrace || !content.isEmpty) throw new Error('Close the trace before recording.');
      content.record(request);
    },
    followLogFolder: action(async () => {
      const [folder] = await choosePaths(window, 'folder', 'Follow a log folder');
      if (folder) await content.follow(folder);
    }),
    stopRecording: () => content.stopRecording(),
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
      if (!file) return;
      content.session.checkOutput(file);
      await writeOutput(file, png);
    }),

    setTheme: (theme) => changeSettings({ theme }),
    showDialog: (dialog) => content.update({ dialog }),
    dismissNotice: () => content.update({ notice: null }),
  };
}
