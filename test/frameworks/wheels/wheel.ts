// Runs a real CUDA wheel of PyTorch without NVIDIA's libraries: one mock stands for them all.
import { execFileSync } from 'node:child_process';
import { globSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { logsIn, MOCK, newFolder, readLog, runUnderAgent } from '../../agent/harness.ts';
import { CUDA_HOME } from '../../support/needs.ts';

const HERE = import.meta.dirname;
const NVIDIA = '(?:cu|nv|nccl)';

const output = (program: string, ...args: string[]) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 28 });
const captures = (text: string, pattern: string) => [
  ...new Set([...text.matchAll(new RegExp(pattern, 'gm'))].map((match) => match[1]!)),
];

export const exportsOf = (...libraries: string[]): string[] =>
  captures(output('nm', '--dynamic', '--defined-only', ...libraries), ' [TW] (\\w+)');

export class Wheel {
  readonly #folder: string;
  readonly #python: string;
  readonly #mocks = newFolder();
  readonly libraries: string[];

  /** `folder` holds the package `torch`. */
  constructor(folder: string, python: string) {
    this.#folder = folder;
    this.#python = python;
    this.libraries = globSync(path.join(folder, 'torch/lib/lib{c10,torch,caffe2}*.so'));
    const wanted = captures(output('nm', '--dynamic', '--undefined-only', ...this.libraries), ` U (_*${NVIDIA}\\w+)`);
    const [rest, library] = [path.join(this.#mocks, 'rest.c'), path.join(this.#mocks, 'nvidia.so')];
    writeFileSync(rest, wanted.map((name) => `__attribute__((weak)) long ${name}() { return 0; }\n`).join(''));
    const includes = ['', 'extras/CUPTI'].map((part) => `-isystem${path.join(CUDA_HOME, part, 'include')}`);
    const sources = [path.join(HERE, 'runtime.cpp'), path.join(MOCK, 'libcuda.so.1'), '-xc', rest];
    output('g++', '-shared', '-fPIC', ...includes, ...sources, `-Wl,-rpath,${MOCK}`, '-o', library);
    const needed = captures(output('readelf', '--dynamic', ...this.libraries), `NEEDED.*\\[(lib${NVIDIA}.*)\\]`);
    for (const name of needed.filter((each) => each !== 'libcuda.so.1')) {
      symlinkSync(library, path.join(this.#mocks, name));
    }
  }

  async run(more: Record<string, string>) {
    const env = {
      PYTHONPATH: this.#folder,
      LD_LIBRARY_PATH: this.#mocks,
      MEMLANE_CUPTI: path.join(MOCK, 'toolkit/lib64/libcupti.so.13'),
      PYTHONDONTWRITEBYTECODE: '',
      ...more,
    };
    const run = runUnderAgent([this.#python, path.join(HERE, 'program.py')], { env });
    if (run.status !== 0) throw new Error(run.stderr);
    return { ...run, ...(await readLog(logsIn(run.folder)[0]!)) };
  }
}
