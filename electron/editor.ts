// Opens a stack frame's file in an editor. The path comes from a trace, so it is untrusted: it is only ever
// an argument to a known editor, with no shell, and never goes to the system's "open this file".
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { split } from 'shlex';
import { hasSourceName, isFile, NETWORK_PATH, tailsUnder } from '../service/source-files.ts';

interface Editor {
  name: string;
  command: string;
  /** For where the command is not on the PATH, or is a batch file, which would need a shell. */
  scheme?: string;
}

export const EDITORS: Editor[] = [
  { name: 'Visual Studio Code', command: 'code --goto {file}:{line}', scheme: 'vscode' },
  { name: 'Cursor', command: 'cursor --goto {file}:{line}', scheme: 'cursor' },
  { name: 'VSCodium', command: 'codium --goto {file}:{line}', scheme: 'vscodium' },
  { name: 'Zed', command: 'zed {file}:{line}', scheme: 'zed' },
  { name: 'Sublime Text', command: 'subl {file}:{line}' },
  { name: 'PyCharm', command: 'pycharm --line {line} {file}' },
  { name: 'CLion', command: 'clion --line {line} {file}' },
  { name: 'Kate', command: 'kate --line {line} {file}' },
  { name: 'gedit', command: 'gedit +{line} {file}' },
  { name: 'gVim', command: 'gvim +{line} {file}' },
  { name: 'Emacs', command: 'emacs +{line} {file}' },
];

/** Finds the file at its recorded path or else, since traces travel, by its longest tail under one of `folders`. */
export function locateSource(recorded: string, folders: string[]): string {
  const exact = path.isAbsolute(recorded) && !NETWORK_PATH.test(recorded) ? [recorded] : [];
  const found = [...exact, ...tailsUnder(folders, recorded)].find(isFile);
  if (!found) throw new Error(`${recorded} is not on this computer.`);
  const file = realpathSync(found);
  // Editors act on some other kinds of file, such as workspaces and projects, instead of showing them.
  if (!hasSourceName(file) && path.extname(file) !== '') throw new Error(`${recorded} is not a source file.`);
  return file;
}

function findProgram(name: string): string | undefined {
  const fileName = process.platform === 'win32' && !name.endsWith('.exe') ? `${name}.exe` : name;
  if (path.isAbsolute(fileName)) return isFile(fileName) ? fileName : undefined;
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, fileName)).find(isFile);
}

export interface EditorChoice {
  /** A name from EDITORS, or null for the first that is installed. */
  editor: string | null;
  handlesUrl(url: string): boolean;
  openUrl(url: string): Promise<void>;
}

export async function openInEditor(file: string, line: number, choice: EditorChoice): Promise<void> {
  const custom = process.env.MEMLANE_EDITOR;
  const candidates: Editor[] = custom
    ? [{ name: custom, command: custom.includes('{file}') ? custom : `${custom} {file}` }]
    : EDITORS.filter(({ name }) => choice.editor === null || name === choice.editor);

  for (const { command, scheme } of candidates) {
    const [name = '', ...template] = split(command);
    const program = findProgram(name);
    if (program) {
      const args = template.map((arg) =>
        arg.replace(/\{file\}|\{line\}/g, (key) => (key === '{file}' ? file : `${line}`)),
      );
      const editor = spawn(program, args, { detached: true, stdio: 'ignore' });
      editor.unref();
      await once(editor, 'spawn');
      return;
    }
    const url = `${scheme}://file${pathToFileURL(file).pathname}:${line}`;
    if (scheme && choice.handlesUrl(url)) return choice.openUrl(url);
  }
  const missing = custom ?? choice.editor;
  throw new Error(
    `${missing ? `${missing} was not found` : 'No editor was found'}. Choose one under View > Editor, or set MEMLANE_EDITOR.`,
  );
}
