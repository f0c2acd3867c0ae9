// Fixes are worded with the names that the user's code gives its tensors and streams. Those are source text too.
import { NAME } from '../../analysis/findings/source-names.ts';
import type { Driver } from '../queries/driver.ts';

const STARTS_HERE = String.raw`(?<![\w.>\]])`;
const RECEIVER_OR_ARGUMENT = new RegExp(String.raw`${STARTS_HERE}${NAME}(?=\.\w+\()|(?<=[(,]\s?)${NAME}(?=[,)])`, 'g');
const LIBRARY = /^(?:torch|cupy|jax|memlane)\b|^(?:cu|cuda|nccl)[A-Z]/;

/** Replaces the user's names in a line of code, and in a sentence's `backticked` parts. */
export class NameStripper {
  readonly #wordsInSource = new Set<string>();
  readonly #placeholders = new Map<string, string>();

  constructor(driver: Driver) {
    for (const { lines } of driver.all<{ lines: string }>('SELECT lines FROM _source')) {
      for (const [word] of (JSON.parse(lines) as string[]).join('\n').matchAll(/\w+/g)) this.#wordsInSource.add(word);
    }
  }

  #rename(name: string): string {
    if (LIBRARY.test(name) || !this.#wordsInSource.has(/^\w*/.exec(name)![0])) return name;
    if (!this.#placeholders.has(name)) this.#placeholders.set(name, `name${this.#placeholders.size + 1}`);
    return this.#placeholders.get(name)!;
  }

  code(code: string): string {
    const stripped = code.replace(RECEIVER_OR_ARGUMENT, (name) => this.#rename(name));
    return this.#placeholders.get(code) ?? stripped;
  }

  /** A fix in words gives a stream's name as "(`side` there)". */
  text(text: string): string {
    return text.replace(/`([^`]+)`( there\))?/g, (_, code: string, there?: string) =>
      there ? `\`${this.#rename(code)}\`${there}` : `\`${this.code(code)}\``,
    );
  }
}
