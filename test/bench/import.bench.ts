// A full import of a long PyTorch snapshot by the built CLI, beside Python's pickle.load of the same file.
// Usage: node test/bench/import.bench.ts [--quick], where --quick leaves out the ten million events.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync, statSync } from 'node:fs';
import path from 'node:path';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import { BENCH_CACHE, longSnapshot } from './long-snapshot.ts';

const ROOT = path.resolve(import.meta.dirname, '../..');
const CLI = path.join(ROOT, 'bin/memlane.js');
const DATABASE = path.join(BENCH_CACHE, `import-${process.pid}.memlane`);
const ROUNDS = 5;

interface Cost {
  seconds: number;
  cpuSeconds: number;
  peakMiB: number;
}

const REPORT = `print(json.dumps({"seconds": time.perf_counter() - start, "cpuSeconds": usage.ru_utime + usage.ru_stime,
  "peakMiB": usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)}), flush=True)
os._exit(0)`;

/** Python times `code`, and reports the resources of `who`. */
function measure(code: string, who: 'SELF' | 'CHILDREN', ...args: string[]): Cost {
  const script = `import json, os, pickle, resource, subprocess, sys, time
start = time.perf_counter()
${code}
usage = resource.getrusage(resource.RUSAGE_${who})
${REPORT}`;
  return JSON.parse(execFileSync('python3', ['-c', script, ...args], { encoding: 'utf8' }));
}

/** The call alone, without Python's start or its freeing of the result. */
const pickleLoad = (file: string) => measure('snapshot = pickle.load(open(sys.argv[1], "rb"))', 'SELF', file);

/** The whole process, from Node's start to a finished database with the right peaks. */
function fullImport(file: string): Cost {
  const run = 'subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)';
  try {
    const cost = measure(run, 'CHILDREN', process.execPath, CLI, 'import', file, '-o', DATABASE);
    const summary = execFileSync(process.execPath, [CLI, 'summary', DATABASE, '--json'], { encoding: 'utf8' });
    for (const peak of ['peakRequestedBytes', 'peakAllocatedBytes', 'peakReservedBytes'] as const) {
      assert.equal(JSON.parse(summary).devices[0][peak], expected['pytorch/plain.pickle'][peak], peak);
    }
    return cost;
  } finally {
    rmSync(DATABASE, { force: true });
  }
}

const median = (costs: Cost[]) => costs.toSorted((a, b) => a.seconds - b.seconds)[costs.length >> 1]!;

function printRow(what: string, file: string, { seconds, cpuSeconds, peakMiB }: Cost, ratio: string): void {
  const cells = [
    `${Math.round(statSync(file).size / 1e6)} MB`,
    `${seconds.toFixed(2)} s`,
    `${cpuSeconds.toFixed(2)} s`,
  ];
  console.log(`| ${[what, ...cells, `${Math.round(peakMiB)} MiB`, ratio].join(' | ')} |`);
}

execFileSync(process.execPath, [path.join(ROOT, 'scripts/build.ts'), 'cli'], { stdio: 'inherit' });
const million = longSnapshot(1_000_000);
const rounds = Array.from({ length: ROUNDS }, () => ({ python: pickleLoad(million), memlane: fullImport(million) }));
const python = median(rounds.map((round) => round.python));
const memlane = median(rounds.map((round) => round.memlane));

console.log('| Snapshot import | File | Time | CPU time | Peak memory | Ratio |\n|---|--:|--:|--:|--:|---|');
printRow('`pickle.load`, 1 million events', million, python, '');
printRow(
  '`memlane import`, 1 million',
  million,
  memlane,
  `${(memlane.seconds / python.seconds).toFixed(2)}× \`pickle.load\``,
);
if (!process.argv.includes('--quick')) {
  const tenMillion = longSnapshot(10_000_000);
  const large = fullImport(tenMillion);
  printRow(
    '`memlane import`, 10 million',
    tenMillion,
    large,
    `${(large.seconds / 10 / memlane.seconds).toFixed(2)}× the time per event`,
  );
}
