// Takes out of a trace's text whatever tells where it ran: folders, host names and command lines.
import { baseName } from '../../analysis/units.ts';
import type { Driver } from '../queries/driver.ts';

/**
 * The folders of an absolute, home-relative or dot-relative path, or of a relative one that ends in a source file.
 * A last part without an extension may be a folder too, and is captured.
 */
const FOLDERS = new RegExp(
  String.raw`(?<![^\s"'\x60(\[{<=,:;])(?:` +
    String.raw`(?:[A-Za-z]:|~[\w.-]*|\.\.?)?[\\/]+(?:[^\s"'\x60()<>,\\/]+[\\/]+)+([\w-]+(?![\w.:-]))?|` +
    String.raw`(?:[\w.+@-]+[\\/])+(?=[\w.+-]+\.(?:py|ipynb|cc?|[ch]pp|cuh?|h|rs|so)\b))`,
  'g',
);

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Replaces each key where it stands as a whole word, the longest first. */
function replacer(replacements: Map<string, string>): (text: string) => string {
  if (replacements.size === 0) return (text) => text;
  const keys = [...replacements.keys()].sort((a, b) => b.length - a.length);
  const alternatives = keys.map((key) => escapeRegExp(key) + (/[A-Za-z0-9]$/.test(key) ? '(?![A-Za-z0-9])' : ''));
  const pattern = new RegExp(`(?<![A-Za-z0-9])(?:${alternatives.join('|')})`, 'g');
  return (text) => text.replace(pattern, (found) => replacements.get(found)!);
}

export class PathStripper {
  readonly #files = new Map<string, string>();
  readonly #nameUses = new Map<string, number>();
  readonly #withoutCommands: (text: string) => string;
  readonly #withoutHosts: (text: string) => string;
  readonly #withoutOddFolders: (text: string) => string;

  constructor(driver: Driver) {
    const distinct = (column: string, table: string) =>
      driver
        .all<{ text: string }>(`SELECT DISTINCT ${column} AS text FROM ${table} WHERE text <> ''`)
        .map(({ text }) => text);
    const hosts = distinct('host', '_process').flatMap((host, index) =>
      [host, host.replace(/(?<=^[a-z][^.]*)\..*/i, '')].map((name) => [name, `host${index + 1}`] as const),
    );
    this.#withoutHosts = replacer(new Map(hosts));
    // A command of one word is only a program's name, which its frames give too.
    // The title of a recording is its command.
    const commands = [...distinct('command', '_process'), ...distinct('title', '_trace')].filter((text) =>
      /\s/.test(text),
    );
    this.#withoutCommands = replacer(new Map(commands.map((command) => [command, 'trace'])));
    // A pattern cannot tell where a folder with spaces or brackets ends, but the trace's frames can.
    const folders = distinct('file', '_frame').flatMap((file) =>
      [...file.matchAll(/[\\/]/g)].map(({ index }) => file.slice(0, index + 1)),
    );
    this.#withoutOddFolders = replacer(
      new Map(folders.filter((each) => /[\s"'()<>,]/.test(each)).map((each) => [each, '/_/'])),
    );
  }

  /** A file's name. Namesakes from other folders get a number, so that each keeps its own source lines. */
  file(file: string): string {
    let stripped = this.#files.get(file);
    if (stripped === undefined) {
      const name = this.#withoutHosts(baseName(file));
      const uses = (this.#nameUses.get(name) ?? 0) + 1;
      this.#nameUses.set(name, uses);
      this.#files.set(file, (stripped = uses === 1 ? name : `(${uses})/${name}`));
    }
    return stripped;
  }

  text(text: string): string {
    return this.#withoutHosts(
      this.#withoutOddFolders(this.#withoutCommands(text)).replace(FOLDERS, (_, last) => (last ? '…' : '')),
    );
  }
}
