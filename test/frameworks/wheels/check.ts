// Compares the agent with TensorFlow's or MXNet's own figures, on the real wheel and without a GPU:
//   node test/frameworks/wheels/check.ts tensorflow|mxnet PYTHON
// MXNet has to be a CUDA build. It runs on a mock of the CUDA runtime, so its pool is real and its kernels never run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { summarise } from '../../../service/summary.ts';
import { buildAgentAndMock, MOCK, newFolder, removeFolders, runUnderAgent } from '../../agent/harness.ts';
import { buildOverMock } from '../over-mock.ts';

/** One thread's free can be logged before another's allocation that preceded it. No block of the script is larger. */
const IN_PASSING = 512 << 10;

const [framework = '', python = ''] = process.argv.slice(2);
const output = (program: string, ...words: string[]) =>
  execFileSync(program, words, { encoding: 'utf8', maxBuffer: Infinity }).trim();
const scratch = newFolder();

function installed(file: string): string {
  const origin = output(python, '-c', `import importlib.util as u; print(u.find_spec('${framework}').origin)`);
  return path.join(path.dirname(origin), file);
}

async function record(script: string, words: string[], env = {}) {
  const command = ['env', '-C', scratch, python, path.join(import.meta.dirname, script), ...words];
  const { status, stdout, stderr, folder } = runUnderAgent(command, { env });
  assert.equal(status, 0, stderr);
  return { stdout, ...(await summarise([folder])) };
}

async function checkTensorFlow() {
  const pinner = path.join(scratch, 'pin_cpu_pool.so');
  buildOverMock('wheels/pin_cpu_pool.cpp', pinner, installed('libtensorflow_framework.so.2'));
  const { stdout, hostMemory } = await record('tensorflow_cpu.py', ['profile', pinner]);
  const [agent, profile] = [hostMemory[0], (await summarise([path.join(scratch, 'profile')])).hostMemory[0]];
  return [
    ['peak allocated, against get_memory_info', agent.peakAllocatedBytes, JSON.parse(stdout).peak, IN_PASSING],
    ['peak allocated, against its profile', agent.peakAllocatedBytes, profile.peakAllocatedBytes, IN_PASSING],
    ['allocations, against its profile', agent.allocations, profile.allocations],
  ];
}

/** Every other function of NVIDIA's libraries does nothing, and succeeds. */
function mockLibrariesOf(library: string): void {
  const names = new Set(output('nm', '-D', '--undefined-only', library).match(/(?<= )(?:_*cu|nv|nccl)\w+/g));
  const [source, object, runtime] = ['rest.c', 'rest.o', 'runtime.so'].map((name) => path.join(scratch, name));
  writeFileSync(source, [...names].map((name) => `__attribute__((weak)) long ${name}() { return 0; }\n`).join(''));
  output('gcc', '-fPIC', '-c', source, '-o', object);
  buildOverMock('wheels/mock_runtime.cpp', runtime, object);
  for (const needed of output('readelf', '-d', library).match(/lib(?:cu|nv|nccl)[^\]]*/g) ?? []) {
    symlinkSync(needed === 'libcuda.so.1' ? path.join(MOCK, needed) : runtime, path.join(scratch, needed));
  }
}

async function checkMxnet() {
  mockLibrariesOf(installed('libmxnet.so'));
  const [agent] = (await record('mxnet_storage.py', ['gpu'], { LD_LIBRARY_PATH: scratch })).devices;
  const [profile] = (await summarise([path.join(scratch, 'profile.json')])).devices;
  return [
    ['peak requested, against its profile', agent.peakRequestedBytes, profile.peakRequestedBytes],
    ['allocations, against its profile', agent.allocations, profile.allocations],
  ];
}

try {
  const check = { tensorflow: checkTensorFlow, mxnet: checkMxnet }[framework];
  assert(check && python, 'usage: check.ts tensorflow|mxnet PYTHON');
  buildAgentAndMock();
  for (const [what, recorded, own, mayLack = 0] of await check()) {
    console.log(`${what}: ${recorded} and ${own}`);
    assert(recorded <= own && recorded >= own - mayLack);
  }
} finally {
  removeFolders();
}
