// LOG.symbols, where memlane-run leaves resolved native frames and source excerpts.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../input-error.ts';
import { readWholeFile } from '../input-file.ts';

export const LOG_SUFFIX = '.mlog';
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

function load(path: string): Symbols {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(readWholeFile(path, MAX_BYTES))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'not in a format that this Memlane reads' : (error as Error).message;
    throw new InputError(path, `unusable symbols (${cause}); without this file the log still opens`);
  }
}

/** A log that was renamed still knows its first name. It has no symbols if the runner was killed. */
export function findSymbols(logPath: string, originalName: string): string | undefined {
  return [basename(logPath, '.gz'), basename(originalName)]
    .flatMap((name) => [`${name}.symbols`, `${name}.symbols.gz`])
    .map((name) => join(dirname(logPath), name))
    .find((path) => existsSync(path) && statSync(path).isFile());
}

export function readSymbols(logPath: string, originalName: string): Symbols {
  const found = findSymbols(logPath, originalName);
  return found ? load(found) : { frames: {}, sources: [] };
}
