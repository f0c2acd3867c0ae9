import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { OpenProcess } from '../../analysis/events.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import type { Input } from '../../collector/format.ts';
import { InputError } from '../../collector/input-error.ts';
import { asInputError } from '../../collector/input-file.ts';
import { damagedError, type Connection } from '../../db/database.ts';
import { gzippedPieces, unpackPiece, type ProcessOrigin } from '../../db/kept-logs.ts';
import { scratchFolder } from '../scratch.ts';

export interface KeptLogOptions {
  /** What errors call the database. */
  name: string;
  signal?: AbortSignal;
  /** Takes the stored size of each piece. */
  onRead?(bytes: number): void;
}

/** Gives the events of the log that a database keeps for one process, a piece at a time. */
export async function readKeptLog(
  db: Connection,
  { id, file }: Pick<ProcessOrigin, 'id' | 'file'>,
  open: OpenProcess,
  { name, signal, onRead }: KeptLogOptions,
): Promise<void> {
  const damaged = (cause: string) => damagedError(name, `its copy of ${file} cannot be read: ${cause}`);

  function unpack(piece: Buffer): Buffer {
    try {
      return unpackPiece(piece);
    } catch (error) {
      throw damaged((error as Error).message);
    }
  }

  async function* chunks(head: Buffer): AsyncGenerator<Buffer> {
    let isFirst = true;
    for (const piece of gzippedPieces(db, id, 'log')) {
      // Lets a Ctrl-C or a cancel through.
      await setImmediate();
      signal?.throwIfAborted();
      onRead?.(piece.length);
      yield isFirst ? head : unpack(piece);
      isFirst = false;
    }
  }

  // The reader looks for symbols beside the log. The stored name is untrusted, so it never becomes a path.
  const scratch = scratchFolder();
  const log = path.join(scratch.path, 'kept.mlog');
  const symbols = `${log}.symbols.gz`;
  try {
    const [first] = gzippedPieces(db, id, 'log');
    const [hasSymbols] = gzippedPieces(db, id, 'symbols');
    if (hasSymbols) await writeFile(symbols, gzippedPieces(db, id, 'symbols'));
    const head = unpack(first!);
    const input: Input = {
      path: log,
      packed: false,
      scratch: scratch.path,
      head,
      chunks: () => chunks(head),
      replayed: async () => {},
    };
    await agentLogFormat.read(input, (info) => open({ ...info, file }));
  } catch (error) {
    if (!(error instanceof InputError)) throw asInputError(path.dirname(scratch.path), error);
    throw damaged(error.message.replace(`${symbols}: `, '').replace(`${log}: `, ''));
  } finally {
    scratch.remove();
  }
}
