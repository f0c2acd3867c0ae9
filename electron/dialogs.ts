import path from 'node:path';
import { app, dialog, type BrowserWindow } from 'electron';
import { settings } from './settings.ts';

const lastFolder = (): string | undefined => settings().recent[0]?.map((each) => path.dirname(each))[0];

/** Empty when the user cancels. Traces are recognised by content, so every file is offered. */
export async function choosePaths(window: BrowserWindow, kind: 'files' | 'folder', title: string): Promise<string[]> {
  const { canceled, filePaths } = await dialog.showOpenDialog(window, {
    title,
    defaultPath: lastFolder(),
    properties: kind === 'files' ? ['openFile', 'multiSelections'] : ['openDirectory'],
  });
  return canceled ? [] : filePaths;
}

const FILE_TYPES = { html: 'HTML report', memlane: 'Memlane trace', png: 'PNG image' };

/** Null when the user cancels. `name` may come from a trace, so it cannot choose the folder or the extension. */
export async function chooseOutput(
  window: BrowserWindow,
  name: string,
  extension: keyof typeof FILE_TYPES,
): Promise<string | null> {
  const stem = path.parse(name.replace(/[^\p{L}\p{N}.-]+/gu, '_')).name.slice(0, 100) || 'trace';
  const { canceled, filePath } = await dialog.showSaveDialog(window, {
    defaultPath: path.join(lastFolder() ?? app.getPath('documents'), `${stem}.${extension}`),
    filters: [{ name: FILE_TYPES[extension], extensions: [extension] }],
    properties: ['showOverwriteConfirmation', 'createDirectory'],
  });
  return canceled || !filePath ? null : filePath;
}

export async function confirmDiscardRecording(window: BrowserWindow, running: boolean): Promise<boolean> {
  const { response } = await dialog.showMessageBox(window, {
    type: 'warning',
    message: running ? 'Stop the program and discard its recording?' : 'Discard this recording?',
    detail: 'The recording has not been saved.',
    buttons: ['Discard', 'Cancel'],
    defaultId: 1,
    cancelId: 1,
  });
  return response === 0;
}
