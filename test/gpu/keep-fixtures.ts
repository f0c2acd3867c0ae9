// Usage: node test/gpu/keep-fixtures.ts OUT [--deep]. Makes the recordings of a conformance run the ones that CI replays.
import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { keptRecording } from './expectations.ts';

const unpacked = mkdtempSync(path.join(tmpdir(), 'memlane-recordings-'));
for (const archive of globSync(path.join(process.argv[2], '**/recordings-*.tar.xz'))) {
  execFileSync('tar', ['-xf', archive, '-C', unpacked]);
}
for (const name of readdirSync(unpacked)) {
  const kept = keptRecording(name, process.argv.includes('--deep'));
  rmSync(kept, { recursive: true, force: true });
  mkdirSync(kept, { recursive: true });
  for (const file of readdirSync(path.join(unpacked, name)).filter((file) => !/^errors\.txt$|^\./.test(file))) {
    const content = readFileSync(path.join(unpacked, name, file));
    if (file === 'output.txt') writeFileSync(path.join(kept, file), content);
    else writeFileSync(path.join(kept, `${file}.gz`), gzipSync(content, { level: 9 }));
  }
}
rmSync(unpacked, { recursive: true });
