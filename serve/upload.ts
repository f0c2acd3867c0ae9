import { appendFile, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { formatBytes } from '../analysis/units.ts';
import { scratchFolder } from '../service/scratch.ts';

const MAX_BYTES = 4 * 2 ** 30;
const MAX_FILES = 4096;

/** The files of a trace from the browser's computer, in a folder that only the server's user can read. */
export class Upload {
  readonly #scratch = scratchFolder();
  readonly #folder = path.join(this.#scratch.path, 'uploaded files');
  readonly #names = new Set<string>();
  #bytes = 0;

  /** Several are opened as their folder, in which a log finds its symbols. */
  get path(): string {
    return this.#names.size === 1 ? path.join(this.#folder, ...this.#names) : this.#folder;
  }

  /** `name` holds no folder. */
  async append(name: string, piece: Buffer): Promise<void> {
    this.#bytes += piece.length;
    if (this.#bytes > MAX_BYTES || this.#names.add(name).size > MAX_FILES) {
      const limits = `${formatBytes(MAX_BYTES)} in ${MAX_FILES} files`;
      throw new Error(`An upload may hold ${limits}. Copy the trace to the host, and name it with --compare.`);
    }
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await appendFile(path.join(this.#folder, name), piece);
  }

  /** An error as it reads to the user, who knows the files only by their names. */
  explain(error: Error): Error {
    return new Error(
      error.message.replaceAll(this.#folder + path.sep, '').replaceAll(this.#scratch.path + path.sep, ''),
    );
  }

  remove(): void {
    this.#scratch.remove();
  }
}
