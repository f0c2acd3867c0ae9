import type { Driver } from '../queries/driver.ts';
import { NameStripper } from './strip-names.ts';
import { PathStripper } from './strip-paths.ts';

export interface StripOptions {
  stripPaths?: boolean;
  stripSource?: boolean;
}

// Every other field is stripped, so one that is added later is safe from the start.
/** Memlane's own words, which a host that happens to be named "device" must not alter. */
const VOCABULARY = new Set('kind severity format flavor allocator language registration content place'.split(' '));
const NUMBERS_AS_TEXT = new Set('sees peaks accesses touches address high_address handle origin_unix_ns'.split(' '));
const JSON_COLUMNS = new Set(['edit', 'earlier', 'later', 'lines', 'omitted']);

/** Strips values by the name of their field, be it a database column or a key of JSON. */
export class Stripper {
  readonly options: StripOptions;
  readonly #paths: PathStripper | null;
  readonly #names: NameStripper | null;
  readonly #identities = new Map<string, string>();

  constructor(driver: Driver, options: StripOptions) {
    this.options = options;
    this.#paths = options.stripPaths ? new PathStripper(driver) : null;
    this.#names = options.stripSource ? new NameStripper(driver) : null;
  }

  affects(column: string): boolean {
    return (this.#paths !== null || this.#names !== null) && !NUMBERS_AS_TEXT.has(column);
  }

  column(name: string, text: string): string | null {
    return JSON_COLUMNS.has(name) ? JSON.stringify(this.value(JSON.parse(text), name)) : this.#text(text, name);
  }

  value<T>(value: T, field = ''): T {
    if (typeof value === 'string') return this.#text(value, field) as T;
    if (Array.isArray(value)) return value.map((each) => this.value(each, field)) as T;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, this.value(each, key)])) as T;
  }

  #text(text: string, field: string): string | null {
    if (VOCABULARY.has(field)) return text;
    // An identity spells out a finding's files and code, but only its equality to others matters.
    if (field === 'identity') {
      if (!this.#identities.has(text)) this.#identities.set(text, `${this.#identities.size}`);
      return this.#identities.get(text)!;
    }
    if (this.#names) {
      if (field === 'source') return null;
      text = field === 'code' ? this.#names.code(text) : this.#names.text(text);
    }
    if (!this.#paths) return text;
    if (field === 'host' || field === 'command') return null;
    return field === 'file' ? this.#paths.file(text) : this.#paths.text(text);
  }
}
