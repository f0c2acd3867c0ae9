// Jobs of any size, made from one real recording.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

const PID_OFFSET = 40;
const RANK_OFFSET = 44;

/** `recording` is a folder with one gzipped log of format 1, whose header has no checksum to renew. */
export function copyAsRanks(recording: string, folder: string, ranks: Iterable<number>): void {
  const name = readdirSync(recording).find((each) => each.endsWith('.mlog.gz'))!;
  const log = gunzipSync(readFileSync(path.join(recording, name)));
  mkdirSync(folder, { recursive: true });
  for (const rank of ranks) {
    log.writeInt32LE(1000 + rank, PID_OFFSET);
    log.writeInt32LE(rank, RANK_OFFSET);
    const copy = path.join(folder, `node-${1000 + rank}-0123abcd.mlog`);
    writeFileSync(copy, log);
    copyFileSync(path.join(recording, name.replace(/gz$/, 'symbols.gz')), `${copy}.symbols.gz`);
  }
}
