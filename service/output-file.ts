// The one way to write a file that the user names: it never replaces an input, and appears whole or not at all.
import { statSync } from 'node:fs';
import { open, rename, writeFile, type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import { InputError } from '../collector/input-error.ts';
import { asInputError } from '../collector/input-file.ts';
import { scratchFolder, type Scratch } from './scratch.ts';

const PERMISSIONS = 0o777;
const GROUP_PERMISSIONS = 0o070;

function find(file: string) {
  try {
    return statSync(file, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    throw asInputError(file, error);
  }
}

/** Through links and other spellings too. */
function isSameFile(one: string, other: string): boolean {
  const [a, b] = [find(one), find(other)];
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

/** Refuses an output that is an input or cannot be a file. Gives whether writing it would replace any content. */
export function checkOutputPlace(output: string, inputs: readonly string[]): boolean {
  const existing = find(output);
  if (!existing) return false;
  if (!existing.isFile()) throw new InputError(output, 'not a regular file, so it cannot be the output');
  if (inputs.some((input) => isSameFile(input, output))) throw new InputError(output, 'the output is also an input');
  return existing.size > 0;
}

async function copyPermissions(from: string, to: FileHandle): Promise<void> {
  const old = statSync(from, { throwIfNoEntry: false });
  if (!old) return;
  // Only root may give a file away. Another group must not inherit the old one's rights.
  const granted = await to
    .chown(old.uid, old.gid)
    .catch(() => to.chown(-1, old.gid))
    .then(
      () => PERMISSIONS,
      () => PERMISSIONS & ~GROUP_PERMISSIONS,
    );
  if (((await to.stat()).mode & PERMISSIONS) !== (old.mode & granted)) await to.chmod(old.mode & granted);
}

/** `makeDraft` writes a file in a private folder beside the output, and gives its path. */
export async function replaceFile(output: string, makeDraft: (scratch: Scratch) => Promise<string>): Promise<void> {
  let scratch: Scratch | undefined;
  try {
    const draft = await makeDraft((scratch = scratchFolder(path.dirname(output))));
    const file = await open(draft, 'r+');
    try {
      await copyPermissions(output, file);
      // Were the data to trail the rename, a power cut could leave neither the old file nor the new.
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, output);
  } catch (error) {
    throw asInputError(output, error);
  } finally {
    scratch?.remove();
  }
}

export function writeOutput(output: string, content: string | Uint8Array): Promise<void> {
  return replaceFile(output, async (scratch) => {
    const draft = path.join(scratch.path, 'draft');
    await writeFile(draft, content);
    return draft;
  });
}
