import { findSecrets } from '../../analysis/secrets.ts';
import { HEADER_BYTES, parseHeader } from '../../collector/agent-log/header.ts';
import { overwriteCommand } from '../../collector/agent-log/overwrite-command.ts';
import { findSymbols } from '../../collector/agent-log/sidecar.ts';
import { InputFile } from '../../collector/input-file.ts';
import type { Connection } from '../../db/database.ts';
import { keepPart } from '../../db/kept-logs.ts';

export interface ReadLog {
  path: string;
  /** The name that it was written under, which its symbols keep. */
  firstName: string | undefined;
  process: number;
}

/** A log may be growing, so it is cut where the header that is kept says that it ends. */
async function* committedBytes(file: InputFile, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const { committed } = parseHeader(file.path, file.head);
  yield file.head.subarray(0, HEADER_BYTES);
  let position = 0;
  for await (const chunk of file.input({ signal }).chunks()) {
    yield chunk.subarray(Math.max(0, HEADER_BYTES - position), committed - position);
    position += chunk.length;
    if (position >= committed) return;
  }
}

/** Earlier agents wrote the command as it was. */
function maskInPlace(command: Buffer): void {
  for (const [start, end] of findSecrets(command.toString('latin1'))) command.fill('*', start, end);
}

/** Stores an agent log and its symbols beside the process that was read from them. */
export async function keepLog(db: Connection, log: ReadLog, signal?: AbortSignal): Promise<void> {
  const file = await InputFile.open(log.path);
  const { version } = parseHeader(file.path, file.head);
  await keepPart(db, log.process, 'log', overwriteCommand(committedBytes(file, signal), version, maskInPlace));
  const symbols = findSymbols(log.path, log.firstName ?? log.path);
  if (symbols) await keepPart(db, log.process, 'symbols', (await InputFile.open(symbols)).input({ signal }).chunks());
}
