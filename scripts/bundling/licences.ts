import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

function notice(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(path.join(folder, file), 'utf8').trim());
  const fallback = `By ${author?.name ?? author ?? 'its authors'}. The package holds no licence text.`;
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [fallback])].join('\n\n');
}

/** Memlane's licence, then that of each package which some of `inputs` belong to. */
export function licenceNotices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((input) => input.match(PACKAGE_FOLDER)?.[0] ?? []));
  const own = `Memlane\n\n${readFileSync('LICENSE', 'utf8').trim()}`;
  return `${[own, ...[...folders].sort().map(notice)].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
