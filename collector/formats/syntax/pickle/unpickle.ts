import type { Input } from '../../../format.ts';
import { InputError } from '../../../input-error.ts';
import { Machine } from './machine.ts';
import { OpcodeReader } from './opcodes.ts';
import { type Packer, PickleFault, type Values } from './values.ts';

/** The pickle's value, and its length in bytes. */
export async function unpickle(
  input: Input,
  values: Values,
  packer: Packer,
): Promise<{ root: unknown; length: number }> {
  const reader = new OpcodeReader(new Machine(values, packer), values);
  let rest: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of input.chunks()) {
      // Reading on past the end lets gzip check its sum.
      if (!reader.stopped) rest = reader.read(Buffer.concat([rest, chunk]));
    }
    const length = reader.offset + rest.length;
    if (!reader.stopped) reader.readLast(rest);
    if (!reader.stopped) throw new InputError(input.path, 'the pickle is cut short', length);
  } catch (error) {
    throw error instanceof PickleFault ? new InputError(input.path, error.message, reader.offset) : error;
  }
  return { root: reader.root, length: reader.offset };
}
