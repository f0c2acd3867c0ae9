// LOG.symbols, where memlane-run leaves resolved native frames and source excerpts.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../input-error.ts';
import { InputFile, readWholeFile } from '../input-file.ts';
import { PACKED_SUFFIXES, unpackedName } from '../packing/index.ts';
import { xz } from '../packing/xz.ts';

export const LOG_SUFFIX = '.mlog';
/** Of the folders in which a flight recorder keeps earlier stretches of the logs beside them. */
export const SAVED_SUFFIX = '.saved';
const MAX_BYTES = 256 << 20;
const MAX_INLINING = 1000;

const line = z.int().positive();
const place = z.tuple([z.string().nullable(), z.string().nullable(), line.nullable()]);

const schema = z.object({
  memlaneSymbols: z.literal(1),
  /** By module and offset: function, file and line, innermost first. */
  frames: z.record(z.string(), z.record(z.string(), z.array(place).min(1).max(MAX_INLINING))),
  sources: z.array(z.object({ file: z.string(), firstLine: line, lines: z.array(z.string()) })),
});

export type Symbols = Pick<z.infer<typeof schema>, 'frames' | 'sources'>;

function load(path: string, bytes?: Buffer): Symbols {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(bytes ?? readWholeFile(path, MAX_BYTES))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'not in a format that this Memlane reads' : (error as Error).message;
    throw new InputError(path, `unusable symbols (${cause}); without this file the log still opens`);
  }
}

/** A log that was renamed still knows its first name. It has no symbols if the runner was killed. */
export function findSymbols(logPath: string, originalName: string): string | undefined {
  return [unpackedName(basename(logPath)), basename(originalName)]
    .flatMap((name) => PACKED_SUFFIXES.map((suffix) => `${name}.symbols${suffix}`))
    .map((name) => join(dirname(logPath), name))
    .find((path) => existsSync(path) && statSync(path).isFile());
}

export function readSymbols(logPath: string, originalName: string): Symbols {
  const found = findSymbols(logPath, originalName);
  return found ? load(found) : { frames: {}, sources: [] };
}

/** Xz cannot be unpacked in the midst of decoding, so such symbols are read first, by the log's present name. */
export async function preloadSymbols(logPath: string): Promise<Symbols | undefined> {
  const found = findSymbols(logPath, logPath);
  if (!found?.endsWith(xz.suffix)) return undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of (await InputFile.open(found)).input().chunks()) {
    if ((bytes += chunk.length) > MAX_BYTES) throw new InputError(found, `larger than ${MAX_BYTES >> 20} MiB`);
    chunks.push(chunk);
  }
  return load(found, Buffer.concat(chunks));
}
