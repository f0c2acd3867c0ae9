// Takes out of a trace's text whatever tells where it ran: folders, host names and command lines.
import { baseName } from '../../analysis/units.ts';
import { ID_SPAN } from '../ids.ts';
import { FIRST_NOTICE } from '../ingest.ts';
import type { Driver } from '../queries/driver.ts';

const EXTENSIONS =
  'py|ipynb|cc?|[ch](?:pp|xx)|cuh?|hh?|inl|rs|so|cubin|ptx|sh|txt|log|out|xml|json|ya?ml|csv|pickle|pkl|pt|pb|bin|sqlite|mlog';

/** The names that Memlane gives a log and racecheck's output. Each captures the host. */
const OWN_FILES = /(?<![\w.-])(?:([\w.-]+)-\d+-\w+(?:-\d+)?\.mlog|racecheck-([\w.-]+)-\w+\.xml)/g;

/**
 * The folders of an absolute, home-relative or dot-relative path, or of a relative one that ends in a file of a known kind.
 * A last part without an extension may be a folder too, and is captured.
 */
const FOLDERS = new RegExp(
  String.raw`(?<![\w)\]./\\~-])(?:` +
    String.raw`(?:[A-Za-z]:|~[\w.-]*|\.\.?)?[\\/]+(?:[^\s"'\x60()<>,\\/]+[\\/]+)+([\w-]+(?![\w.:-]))?|` +
    String.raw`(?:[\w.+@-]+[\\/])+(?=[\w.+-]+\.(?:${EXTENSIONS})\b))`,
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
  readonly #traceFiles: Map<string, string>;
  readonly #importNotices: Set<string>;
  readonly #withoutTraceFiles: (text: string) => string;
  readonly #withoutCommands: (text: string) => string;
  readonly #withoutHosts: (text: string) => string;
  readonly #withoutOddFolders: (text: string) => string;

  constructor(driver: Driver) {
    const distinct = (column: string, table: string, only = 'true') =>
      driver
        .all<{ text: string }>(`SELECT DISTINCT ${column} AS text FROM ${table} WHERE text <> '' AND ${only}`)
        .map(({ text }) => text);
    const traceFiles = distinct('file', '_process');
    this.#traceFiles = new Map(traceFiles.map((file, index) => [file, `trace${index + 1}`]));
    // A name that is one plain word would match in any sentence.
    this.#withoutTraceFiles = replacer(new Map([...this.#traceFiles].filter(([file]) => /[^a-z]/i.test(file))));
    this.#importNotices = new Set(distinct('text', '_note', `id % ${ID_SPAN} >= ${FIRST_NOTICE}`));
    const inFileNames = traceFiles.flatMap((file) => [...file.matchAll(OWN_FILES)].map((name) => name[1] ?? name[2]!));
    const hosts = [...new Set([...distinct('host', '_process'), ...inFileNames])].flatMap((host, index) =>
      [host, host.replace(/(?<=^[a-z][^.]*)\..*/i, '')].map((name) => [name, `host${index + 1}`] as const),
    );
    this.#withoutHosts = replacer(new Map(hosts));
    // A command of one word is only a program's name, which its frames give too.
    // The title of a recording is its command.
    const commands = [...distinct('command', '_process'), ...distinct('title', '_trace')].filter((text) =>
      /\s/.test(text),
    );
    // A damaged file is named as the user typed it.
    const typed = [...commands, ...distinct('file', '_unread')];
    this.#withoutCommands = replacer(new Map(typed.map((text) => [text, 'trace'])));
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

  traceFile(file: string): string {
    return this.#traceFiles.get(file) ?? 'trace';
  }

  text(text: string): string {
    if (this.#traceFiles.has(text)) return this.traceFile(text);
    // These name files as the user typed them, which no pattern can tell from other words.
    if (this.#importNotices.has(text)) return 'A notice about the imported files was stripped.';
    const withoutFolders = this.#withoutOddFolders(this.#withoutCommands(text)).replace(FOLDERS, (_, last) =>
      last ? '…' : '',
    );
    return this.#withoutHosts(this.#withoutTraceFiles(withoutFolders).replace(OWN_FILES, 'trace'));
  }
}
