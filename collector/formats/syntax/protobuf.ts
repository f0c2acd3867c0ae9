// Decodes a protobuf file with protobufjs, and words its failures.
import protobuf, { type Long } from 'protobufjs';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

export type { Long };

/** A message of a schema, with the shape that it decodes to. */
export type MessageType<T> = (reader: protobuf.Reader) => T;

/** Takes the text of a .proto file. `Messages` gives the shape of each message that is decoded on its own. */
export function messageTypes<Messages>(schema: string) {
  const { root } = protobuf.parse(schema);
  return <Name extends keyof Messages & string>(name: Name): MessageType<Messages[Name]> => {
    const type = root.lookupType(name);
    return (reader) => type.decode(reader) as Messages[Name];
  };
}

/** Exact up to 2^53. */
export const toNumber = ({ high, low }: Long): number => (high | 0) * 2 ** 32 + (low >>> 0);
export const toUnsigned = ({ high, low }: Long): bigint => (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
export const toName = (text: string): string => text.slice(0, LIMITS.nameLength);

export class ProtobufFile {
  private readonly path: string;
  private readonly bytes: Buffer;

  private constructor(path: string, bytes: Buffer) {
    this.path = path;
    this.bytes = bytes;
  }

  static async load(input: Input): Promise<ProtobufFile> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of input.chunks()) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > LIMITS.protobufBytes) {
        throw new InputError(input.path, `a protobuf cannot exceed ${formatBytes(LIMITS.protobufBytes)}`, length);
      }
    }
    return new ProtobufFile(input.path, Buffer.concat(chunks));
  }

  /** The whole file, or a part that its schema calls `bytes` so that parts need not all be decoded at once. */
  decode<T>(type: MessageType<T>, part: Buffer = this.bytes): T {
    const reader = protobuf.Reader.create(part);
    try {
      return type(reader);
    } catch (error) {
      const offset = part.byteOffset - this.bytes.byteOffset + reader.pos;
      if (!(error instanceof RangeError)) throw this.damaged((error as Error).message, offset);
      if (reader.len < this.bytes.length) throw this.damaged('a field runs past the end of its message', offset);
      throw new InputError(this.path, 'the protobuf is cut short: a field runs past the end of the file', offset);
    }
  }

  damaged(cause: string, offset?: number): InputError {
    return new InputError(this.path, `the protobuf is damaged: ${cause}`, offset);
  }
}
