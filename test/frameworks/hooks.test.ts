// Runs the Python suites beside this file on real interpreters, with the hooks preloaded over a mock recorder.
// MEMLANE_TEST_PYTHONS lists the interpreters, separated as in PATH. Otherwise they are looked for on PATH and in pyenv.
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { CUDA_HOME, describeNeeding, findOnPath, ROOT } from '../support/needs.ts';

const run = promisify(execFile);
const HERE = import.meta.dirname;
const BUILD = path.join(ROOT, 'build/frameworks-probe');
const MINOR_VERSIONS = [10, 11, 12, 13, 14];
const SLOW = 300_000;

const DESCRIBE = `
import sys, importlib.util
torch = importlib.util.find_spec("torch")
print(sys.version_info.minor, torch.submodule_search_locations[0] if torch else "", sep="\\n")`;

function findInterpreters() {
  const listed = process.env.MEMLANE_TEST_PYTHONS?.split(path.delimiter) ?? [
    ...MINOR_VERSIONS.flatMap((minor) => findOnPath(`python3.${String(minor)}`) ?? []),
    ...globSync(path.join(homedir(), '.pyenv/versions/3.1*/bin/python3')),
  ];
  return listed.flatMap((file) => {
    const { status, stdout } = spawnSync(file, ['-c', DESCRIBE], { encoding: 'utf8' });
    if (status !== 0) return [];
    const [minor, torch = ''] = stdout.split('\n');
    return [{ file, minor: Number(minor), torch }];
  });
}

let built: Promise<unknown> | undefined;

async function runSuite(python: string, suite: string): Promise<string> {
  await (built ??= run('make', ['-s', '-j2', '-C', HERE, `BUILD=${BUILD}`]));
  const env = { ...process.env, LD_PRELOAD: path.join(BUILD, 'probe.so'), PYTHONDONTWRITEBYTECODE: '1' };
  return (await run(python, [path.join(HERE, suite)], { env })).stderr;
}

const interpreters = findInterpreters();
const compiler = { what: 'g++ on Linux', met: () => process.platform === 'linux' && Boolean(findOnPath('g++')) };
const PASSED = /^Ran [1-9]\d* tests.*\n\nOK$/m;

for (const minor of MINOR_VERSIONS) {
  const python = interpreters.find((interpreter) => interpreter.minor === minor);
  const name = `Python 3.${String(minor)}`;
  describeNeeding([compiler, { what: name, met: () => Boolean(python) }], `stacks of ${name}`, () => {
    it("equal the interpreter's own tracebacks", { timeout: SLOW }, async () => {
      expect(await runSuite(python?.file ?? '', 'python_stacks.py')).toMatch(PASSED);
    });
    it('and its objects lead to what holds a value', { timeout: SLOW }, async () => {
      expect(await runSuite(python?.file ?? '', 'python_holders.py')).toMatch(PASSED);
    });
  });
}

describeNeeding([compiler, 'python'], "CuPy's arrays", () => {
  it('become accesses', { timeout: SLOW }, async () => {
    expect(await runSuite('python3', 'cupy_arrays.py')).toMatch(PASSED);
  });
});

const withTorch = interpreters.filter(({ torch }) => torch);
const pytorch = { what: 'PyTorch', met: () => withTorch.length > 0 };

describeNeeding([compiler, pytorch], "PyTorch's operators", () => {
  it.each(withTorch)('give accesses, names and forward stacks in $file', { timeout: SLOW }, async ({ file }) => {
    expect(await runSuite(file, 'torch_operators.py')).toMatch(PASSED);
  });
  it.each(withTorch)('save blocks whose holders are found in $file', { timeout: SLOW }, async ({ file }) => {
    expect(await runSuite(file, 'torch_holders.py')).toMatch(PASSED);
  });
});

const inWheels = (process.env.MEMLANE_TEST_TORCH_WHEELS?.split(path.delimiter) ?? []).map((folder) => ({
  file: folder,
  torch: path.join(folder, 'torch'),
}));

describeNeeding([compiler, pytorch, 'cuda-headers'], "PyTorch's headers", () => {
  it.each([...withTorch, ...inWheels.slice(-1)])(
    'agree with the assumed layouts in $file',
    { timeout: SLOW },
    async ({ file, torch }) => {
      const folders = [path.join(torch, 'include'), path.join(file, '../../include'), path.join(CUDA_HOME, 'include')];
      const includes = folders.filter((folder) => existsSync(folder)).flatMap((folder) => ['-isystem', folder]);
      const flags = ['-std=c++20', '-DNDEBUG', '-fsyntax-only', '-fno-access-control', '-Wno-invalid-offsetof'];
      const sources = [`-I${path.join(ROOT, 'collector/agent/src')}`, path.join(HERE, 'torch-abi.cpp')];
      expect((await run('g++', [...flags, ...includes, ...sources])).stderr).toBe('');
    },
  );
});
