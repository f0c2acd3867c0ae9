// What the recording of each twin and workload has to show.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Job } from '../../analysis/job/job.ts';

export const CASES = path.join(import.meta.dirname, 'cases');
const kindsIn = (file: string): Record<string, string> => JSON.parse(readFileSync(path.join(CASES, file), 'utf8'));
/** Twins that plain recording finds. */
export const KINDS = kindsIn('expected.json');
/** Twins that hide from a launch's arguments, most of them rebuilt from public bug reports. */
export const DEEP_KINDS = kindsIn('deep.json');
const kindOf = (file: string): string => KINDS[file] ?? DEEP_KINDS[file];

/** Those of them that need no --deep. */
export const FOUND_WITHOUT_DEEP = [
  'empty_tail_never_written.py',
  'graphs_share_cublas_workspace.py',
  'host_refills_pinned_staging.py',
  'ipc_bucket_acknowledged_early.py',
  'pointer_table_of_temporaries.py',
  'shared_graph_pool_output_overwritten.py',
  'shared_graph_pool_replayed_at_once.py',
  'step_runs_while_asleep.py',
  'tma_descriptor_outlives_clone.py',
];

const TRAIN_MODES = 'prefetch side_optimizer offload graph compile ddp fsdp pinned oom leak'.split(' ');

/** Every other program in the folder runs once, without arguments. */
const TAKE_ARGUMENTS = ['train.py', 'train_jax.py', 'transformers_llama.py', 'two_ranks.py'];
const PLAIN_PROGRAMS = readdirSync(path.join(import.meta.dirname, 'workloads')).filter(
  (file) => /\.(?:py|cu)$/.test(file) && !TAKE_ARGUMENTS.includes(file),
);

/** Correct programs, by the name of their recording. */
export const WORKLOADS: Record<string, string> = {
  ...Object.fromEntries(TRAIN_MODES.map((mode) => [`train.${mode}`, `LAYERS=2 train.py ${mode} 4`])),
  'train.plain': 'train.py plain 12',
  'train.expandable': 'LAYERS=2 PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True train.py prefetch 4',
  'train.async': 'LAYERS=2 PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync train.py prefetch 4',
  'jax.bfc': 'XLA_PYTHON_CLIENT_MEM_FRACTION=0.05 train_jax.py',
  'jax.async': 'XLA_PYTHON_CLIENT_MEM_FRACTION=0.05 XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async train_jax.py',
  'transformers.train': 'transformers_llama.py train',
  'transformers.generate': 'transformers_llama.py generate',
  two_ranks: 'torchrun --standalone --nproc-per-node 2 two_ranks.py',
  ...Object.fromEntries(PLAIN_PROGRAMS.map((file) => [path.parse(file).name, file])),
};

const ADVICE = ['wasted-allocation', 'pinned-rounding', 'needless-wait'];

type Mark = 'EARLIER' | 'LATER';

/** Lines that lie in a library, and so cannot be marked. */
const LIBRARY_FILES: Record<string, Partial<Record<Mark, RegExp>>> = {
  'transformers_offloaded_cache.py': { EARLIER: /^cache_utils\.py$/, LATER: /^cache_utils\.py$/ },
  'smem_async_race.cu': { EARLIER: /^cuda_pipeline\w*\.h$/ },
};

export const stem = (file: string): string => path.parse(file).name;
export const corrupts = (file: string): boolean => !ADVICE.includes(kindOf(file));

const summarise = ({ severity, kind, earlier, later }) =>
  `${severity}[${kind}] ${[earlier, later].map(({ site }) => `${path.basename(site?.file ?? '')}:${site?.line}`).join(' -> ')}`;

export function markedLine(file: string, mark: Mark): number {
  const lines = readFileSync(path.resolve(CASES, file), 'utf8').split('\n');
  const marked = lines.flatMap((text, index) => (text.includes(mark) ? [index + 1] : []));
  if (marked.length !== 1) throw new Error(`${file} must mark one line as ${mark}, and marks ${marked.length}`);
  return marked[0];
}

function isAtMark(file: string, mark: Mark, side): boolean {
  const library = LIBRARY_FILES[file]?.[mark];
  if (library) return library.test(path.basename(side.site?.file ?? ''));
  const line = markedLine(file, mark);
  if (side.role.includes(`the node from ${file}:${line})`)) return true;
  const frames = [side.site, side.forwardStack.find(({ library }) => !library)];
  return frames.some((frame) => frame && path.basename(frame.file) === file && frame.line === line);
}

/** The finding that a bad twin was written for, among those of `check --json`. */
export function plantedFinding(file: string, findings) {
  return findings.find(
    ({ kind, severity, earlier, later }) =>
      kind === kindOf(file) &&
      severity === (corrupts(file) ? 'error' : 'advice') &&
      isAtMark(file, 'EARLIER', earlier) &&
      isAtMark(file, 'LATER', later),
  );
}

export function faultsOfBadTwin(file: string, findings): string[] {
  const planted = plantedFinding(file, findings);
  const others = findings.filter((finding) => finding !== planted && finding.severity !== 'advice');
  // A library's one missing wait also lets its upload race with its download.
  const extra = LIBRARY_FILES[file]?.LATER ? others.filter(({ edit }) => edit?.code !== planted?.edit?.code) : others;
  return [...(planted ? [] : [`no ${kindOf(file)} at the marked lines`]), ...extra.map(summarise)];
}

/** The entry of `unseen` that names one of a twin's marked lines. */
export function unseenAtMark(file: string, unseen) {
  const lines = [markedLine(file, 'EARLIER'), markedLine(file, 'LATER')];
  return unseen.find(({ sites }) =>
    sites.some((site) => path.basename(site.file) === file && lines.includes(site.line)),
  );
}

/** A bad twin gives its finding, if this way of recording can see it. Otherwise it must not pass in silence. */
export function faultsOfHiddenTwin(file: string, { findings, unseen }, deep: boolean): string[] {
  if (kindOf(file) !== 'not-checked' && (deep || FOUND_WITHOUT_DEEP.includes(file)))
    return faultsOfBadTwin(file, findings);
  return [...(unseenAtMark(file, unseen) ? [] : ['nothing names a marked line']), ...faultsOfCorrectRun(findings)];
}

/**
 * A correct program gives no error or warning; it may leave a question open, and so exit 3.
 * `file` is given for a good twin. One whose bad twin gives advice must not give that advice.
 */
export function faultsOfCorrectRun(findings, file?: string): string[] {
  const isAlarm = ({ severity }) => severity === 'error' || severity === 'warning';
  const isOwnAdvice = ({ kind }) => kind === kindOf(file) && !corrupts(file);
  return findings.filter((finding) => isAlarm(finding) || isOwnAdvice(finding)).map(summarise);
}

/** A program that the agent takes down raises no alarm either. */
export const faultsOfEnding = ({ diedFirst }: Job): string[] =>
  diedFirst?.cause === 'exited' ? [`it exited with status ${diedFirst.exitStatus}`] : [];

/** What the hardware did to a twin, from its output. */
export const observed = (output: string): string => /^observed: (.*)/m.exec(output)?.[1] ?? 'nothing';

/** PyTorch's own counters as train.py prints them, under the names of `summary --json`. */
export function printedCounters(output: string) {
  const counter = (name: string) => Number(output.split(`${name}=`)[1]?.split(/\s/)[0]);
  return {
    allocations: counter('allocation.all.allocated'),
    peakRequestedBytes: counter('requested_bytes.all.peak'),
    peakAllocatedBytes: counter('allocated_bytes.all.peak'),
    peakReservedBytes: counter('reserved_bytes.all.peak'),
  };
}

const EXAMPLES = {
  'transformers_offloaded_cache.bad': 'transformers-offloaded-cache',
  'host_release_mismatch.bad': 'pinned-release-mismatch',
};

/** Where the project keeps a recording: two of them ship as examples. */
export function keptRecording(name: string, deep = false): string {
  if (deep) return path.resolve(import.meta.dirname, '../fixtures/deep', name);
  const folder = name in EXAMPLES ? `../../examples/${EXAMPLES[name]}` : `../fixtures/recordings/${name}`;
  return path.resolve(import.meta.dirname, folder);
}
