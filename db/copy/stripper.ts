import type { Driver } from '../queries/driver.ts';
import { COLUMNS, JSON_FIELDS, type TextKind } from './listed-texts.ts';
import { NameStripper } from './strip-names.ts';
import { PathStripper } from './strip-paths.ts';

export interface StripOptions {
  stripPaths?: boolean;
  stripSource?: boolean;
}

const WORD = /^[\w-]*$/;
const LISTS_OF_NUMBERS = /^[\d[\],]*$/;

/** Strips each text as its kind requires, and removes those of no listed kind. */
export class Stripper {
  readonly options: StripOptions;
  /** The columns and fields whose text was removed for not being listed. */
  readonly unlisted = new Set<string>();
  readonly #paths: PathStripper | null;
  readonly #names: NameStripper | null;
  readonly #identities: Map<string, string>;

  constructor(driver: Driver, options: StripOptions, identities = new Map<string, string>()) {
    this.options = options;
    this.#identities = identities;
    this.#paths = options.stripPaths ? new PathStripper(driver) : null;
    this.#names = options.stripSource ? new NameStripper(driver) : null;
  }

  /** For another trace in the same report, whose findings must still pair up with this one's. */
  forTrace(driver: Driver): Stripper {
    return new Stripper(driver, this.options, this.#identities);
  }

  /** What to store for each cell of a column. */
  column(table: string, column: string): (cell: unknown) => unknown {
    if (!this.#paths && !this.#names) return (cell) => cell;
    const name = `${table}.${column}`;
    const kind = COLUMNS.get(name);
    return (cell) => {
      if (cell instanceof Uint8Array) return kind === 'blob' ? cell : this.#removed(name);
      if (typeof cell !== 'string') return cell;
      if (kind !== 'json') return this.#text(cell, kind, name);
      return LISTS_OF_NUMBERS.test(cell) ? cell : JSON.stringify(this.value(JSON.parse(cell), column));
    };
  }

  value<T>(value: T, field = ''): T {
    if (!this.#paths && !this.#names) return value;
    if (typeof value === 'string') return this.#text(value, JSON_FIELDS.get(field), field) as T;
    if (Array.isArray(value)) return value.map((each) => this.value(each, field)) as T;
    if (typeof value !== 'object' || value === null) return value;
    const fields = Object.entries(value).filter(([key]) => WORD.test(key));
    return Object.fromEntries(fields.map(([key, each]) => [key, this.value(each, key)])) as T;
  }

  #removed(name: string): string {
    this.unlisted.add(name);
    return '';
  }

  #prose(text: string): string {
    text = this.#names?.text(text) ?? text;
    return this.#paths?.text(text) ?? text;
  }

  #text(text: string, kind: TextKind | undefined, name: string): string | null {
    switch (kind) {
      case 'word':
        return WORD.test(text) ? text : this.#removed(name);
      case 'prose':
        return this.#prose(text);
      case 'source-file':
        return this.#paths?.file(text) ?? text;
      case 'trace-file':
        return this.#paths?.traceFile(text) ?? text;
      case 'title':
        return this.#paths ? 'trace' : text;
      case 'host-or-command':
        return this.#paths ? null : text;
      case 'code':
        return this.#prose(this.#names?.code(text) ?? text);
      case 'source':
        return this.#names ? null : this.#prose(text);
      case 'identity':
        if (!this.#identities.has(text)) this.#identities.set(text, `${this.#identities.size}`);
        return this.#identities.get(text)!;
      default:
        return this.#removed(name);
    }
  }
}
