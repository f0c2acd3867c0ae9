// The GPU conformance suite: `npm run conformance -- OUT [--deep] [NAME…]`, on a host with a GPU, nvcc, PyTorch, CuPy and JAX.
// Records every twin and workload, checks each recording, then applies each printed fix and records again.
// With --deep it records the twins of deep.json and the workloads that way.
// OUT receives the recordings, which test/gpu/keep-fixtures.ts turns into the fixtures that CI replays.
import { execFile, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import {
  CASES,
  corrupts,
  DEEP_KINDS,
  faultsOfHiddenTwin,
  faultsOfBadTwin,
  faultsOfCorrectRun,
  faultsOfEnding,
  KINDS,
  observed,
  plantedFinding,
  stem,
  WORKLOADS,
} from './expectations.ts';
import { checkInterruptions } from './interruptions.ts';

const { values, positionals } = parseArgs({ options: { deep: { type: 'boolean' } }, allowPositionals: true });
const { deep = false } = values;
const [out, ...names] = positionals;
if (!out) throw new Error('Usage: npm run conformance -- OUT [--deep] [NAME…]');
const chosen = (name: string) => names.length === 0 || names.some((part) => name.includes(part));
const MEMLANE = path.resolve(import.meta.dirname, '../../bin/memlane.js');
const SCRATCH = path.join(tmpdir(), 'memlane');

/** The import benchmark has to keep up with this recording, so nothing runs beside it. */
const PACE_SETTER = 'train.plain';
const runsAlone = (name: string) => name === PACE_SETTER && !deep;

/** These corrupt only if two of their kernels overlap, which other processes on the card can prevent. */
const NEED_THE_CARD = ['dependent_launch_skips_wait.cu', 'shared_graph_pool_replayed_at_once.py'];

function record(scratch: string, archives: string, ...args: string[]): void {
  const script = path.join(import.meta.dirname, 'record.py');
  const options = ['--scratch', scratch, '--timeout', '200', ...(deep ? ['--deep'] : [])];
  spawnSync('python', [script, archives, ...options, ...args], { stdio: 'inherit' });
}

async function result(scratch: string, name: string) {
  const folder = path.join(scratch, 'recordings', name);
  const json = await new Promise<string>((resolve) =>
    execFile(process.execPath, [MEMLANE, 'check', folder, '--json'], { maxBuffer: Infinity }, (_, stdout) =>
      resolve(stdout),
    ),
  );
  if (!json) return { findings: [], unseen: [], hardware: 'nothing', faults: [`${name} left no recording`] };
  const hardware = observed(readFileSync(path.join(folder, 'output.txt'), 'utf8'));
  const verdict = JSON.parse(json);
  return { ...verdict, hardware, faults: faultsOfEnding(verdict.job) };
}

/** A library's file is edited in a copy of its package, which shadows the installed one from beside the case. */
function applyEdit(cases: string, { file, line, place, code }): void {
  const [, packages, name, inside] = /^(.*\/site-packages)\/([^/]+)\/(.*)$/.exec(file) ?? [];
  if (name) cpSync(path.join(packages, name), path.join(cases, name), { recursive: true });
  const target = name ? path.join(cases, name, inside) : path.join(cases, path.basename(file));
  const lines = readFileSync(target, 'utf8').split('\n');
  lines.splice(place === 'after' ? line : line - 1, 0, /^\s*/.exec(lines[line - 1])[0] + code);
  writeFileSync(target, lines.join('\n'));
}

const kinds = deep ? DEEP_KINDS : { ...KINDS, ...DEEP_KINDS };
const files = Object.keys(kinds).filter(chosen);
const workloads = Object.keys(WORKLOADS).filter(chosen);
const asFlags = (names: string[]) => names.flatMap((name) => ['-w', `${name}=${WORKLOADS[name]}`]);
const scratchOf = (name: string) => (runsAlone(name) ? `${SCRATCH}-alone` : SCRATCH);
const together = [...files, ...asFlags(workloads.filter((name) => !runsAlone(name)))];
if (together.length > 0) record(SCRATCH, out, ...together);
if (workloads.some(runsAlone)) record(scratchOf(PACE_SETTER), path.join(out, 'alone'), ...asFlags([PACE_SETTER]));

const twins = await Promise.all(
  files.map(async (file) => {
    const bad = await result(SCRATCH, `${stem(file)}.bad`);
    const good = await result(SCRATCH, `${stem(file)}.good`);
    const faults = [...bad.faults, ...good.faults];
    faults.push(...(file in KINDS ? faultsOfBadTwin(file, bad.findings) : faultsOfHiddenTwin(file, bad, deep)));
    faults.push(...faultsOfCorrectRun(good.findings, file));
    if (good.hardware !== 'intact') faults.push(`the good twin gave ${good.hardware}`);
    // compute-sanitizer slows the kernel down so much that the race has no effect.
    const shouldCorrupt = corrupts(file) && KINDS[file] !== 'shared-memory-race' && !NEED_THE_CARD.includes(file);
    if (shouldCorrupt && ['intact', 'nothing'].includes(bad.hardware)) faults.push(`the bad twin gave ${bad.hardware}`);
    return { file, hardware: bad.hardware, edit: plantedFinding(file, bad.findings)?.edit, faults };
  }),
);

const fixing = mkdtempSync(path.join(tmpdir(), 'memlane-fixes-'));
const fixable = twins.filter(({ edit }) => edit);
cpSync(CASES, path.join(fixing, 'edited'), { recursive: true });
for (const { edit } of fixable) applyEdit(path.join(fixing, 'edited'), edit);
if (fixable.length > 0)
  record(fixing, fixing, '--cases', path.join(fixing, 'edited'), ...fixable.map(({ file }) => file));
await Promise.all(
  fixable.map(async ({ file, faults }) => {
    const fixed = await result(fixing, `${stem(file)}.bad`);
    faults.push(...[...fixed.faults, ...faultsOfCorrectRun(fixed.findings)].map((fault) => `once fixed: ${fault}`));
    if (fixed.hardware !== 'intact') faults.push(`once fixed, it gave ${fixed.hardware}`);
  }),
);
rmSync(fixing, { recursive: true });

const correct = await Promise.all(
  workloads.map(async (name) => {
    const { findings, faults } = await result(scratchOf(name), name);
    return { name, faults: [...faults, ...faultsOfCorrectRun(findings)] };
  }),
);
if (!deep && chosen('interrupted')) correct.push(...checkInterruptions());

const verdict = (faults: string[]) => (faults.length > 0 ? `FAILED: ${faults.join('; ')}` : 'passed');
console.log('\n| Case | Kind | Bad twin | Line added | Result |\n|---|---|---|---|---|');
for (const { file, hardware, edit, faults } of twins) {
  console.log(`| ${file} | ${kinds[file]} | ${hardware} | ${edit?.code ?? ''} | ${verdict(faults)} |`);
}
console.log('\n| Correct program | Result |\n|---|---|');
for (const { name, faults } of correct) console.log(`| ${name} | ${verdict(faults)} |`);
const failed = [...twins, ...correct].filter(({ faults }) => faults.length > 0).length;
console.log(`\n${twins.length + correct.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
