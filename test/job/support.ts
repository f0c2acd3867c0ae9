import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { vi } from 'vitest';
import { printVerdict } from '../../cli/check/print-verdict.ts';
import { openTrace } from '../../service/open-trace.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';

export const MiB = 2 ** 20;
export const fixture = (name: string) => path.join(FIXTURES, name);
export const snapshot = (name: string) => readFileSync(fixture(`traces/pytorch/${name}.pickle`));

export function folderOf(files: Record<string, string | Buffer>): string {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const fileOf = (content: string) => path.join(folderOf({ file: content }), 'file');

export const withRanks = (ranks) => async (paths, use) => {
  const trace = await openTrace([paths].flat(), { ranks });
  return Promise.resolve(use(trace)).finally(trace.close);
};

export function printed(verdict): string[] {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  printVerdict(verdict);
  const [text] = log.mock.lastCall;
  log.mockRestore();
  return stripVTControlCharacters(text).split('\n');
}
