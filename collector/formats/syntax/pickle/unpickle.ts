import type { Input } from '../../../format.ts';
import { InputError } from '../../../input-error.ts';
import { Machine } from './machine.ts';
import { OpcodeReader } from './opcodes.ts';
import { type Packer, PickleFault, type Values } from './values.ts';

/** The pickles of a file. Dumping twice to one open file, or joining two files, gives several. */
export class Pickles {
  /** Where the next one starts. */
  offset = 0;
  private readonly path: string;
  private readonly chunks: AsyncIterator<Buffer>;
  private rest: Buffer = Buffer.alloc(0);
  private failure: Error | undefined;

  constructor(input: Input) {
    this.path = input.path;
    this.chunks = input.chunks()[Symbol.asyncIterator]();
  }

  /** Reaching the end also lets a packed file check its sum. */
  async hasMore(): Promise<boolean> {
    while (this.rest.length === 0 && (await this.readChunk()));
    return this.rest.length > 0;
  }

  /** The next pickle's value, and its length in bytes. */
  async next(values: Values, packer: Packer): Promise<{ root: unknown; length: number }> {
    const reader = new OpcodeReader(new Machine(values, packer), values);
    try {
      do this.rest = reader.read(this.rest);
      while (!reader.stopped && (await this.readChunk()));
      const restOffset = reader.offset;
      if (!reader.stopped) reader.readLast(this.rest);
      if (!reader.stopped) {
        throw new InputError(this.path, 'the pickle is cut short', this.offset + restOffset + this.rest.length);
      }
      // The reader stays on the STOP opcode.
      this.rest = this.rest.subarray(reader.offset - restOffset + 1);
    } catch (error) {
      if (!(error instanceof PickleFault)) throw error;
      throw new InputError(this.path, error.message, this.offset + reader.offset);
    }
    this.offset += reader.offset + 1;
    return { root: reader.root, length: reader.offset };
  }

  /** Reads what is left, and throws if the file's packing is damaged, which puts all of it in doubt. */
  async skipRest(): Promise<void> {
    if (this.failure) throw this.failure;
    while (!(await this.chunks.next()).done);
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  private async readChunk(): Promise<boolean> {
    const { done, value } = await this.chunks.next().catch((error: Error) => Promise.reject((this.failure = error)));
    if (!done) this.rest = Buffer.concat([this.rest, value]);
    return !done;
  }
}
