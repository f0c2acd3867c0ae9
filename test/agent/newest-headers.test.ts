// Holds the agent's lists of calls against the newest headers of CUDA and NCCL, which .ci/install.sh fetches.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { describeNeeding, ROOT } from '../support/needs.ts';

const WHEELS = process.env.MEMLANE_TEST_NEWEST_HEADERS ?? '';
const CUDA = path.join(WHEELS, 'cu13/include');
const SOURCES = path.join(ROOT, 'collector/agent/src');
const SUBSCRIBER = path.join(SOURCES, 'backends/cuda/subscriber');

const words = (text: string): string[] => text.trim().split(/\s+/).sort();

/** Each has been looked at, and matters. A program that makes one gets an `unread-call` entry. */
const UNREAD_OF_DRIVER = words(`
  cuCheckpointOperationComplete cuCheckpointProcessCheckpoint cuCheckpointProcessLock cuCheckpointProcessRestore
  cuCheckpointProcessUnlock cuEGLStreamConsumerAcquireFrame cuEGLStreamConsumerReleaseFrame
  cuEGLStreamProducerPresentFrame cuEGLStreamProducerReturnFrame cuEventCreateFromEGLSync cuFabricCpyBatchAsync
  cuGLCtxCreate cuGLMapBufferObject cuGLMapBufferObjectAsync cuGLUnmapBufferObject cuGLUnmapBufferObjectAsync
  cuGraphicsMapResources cuGraphicsResourceGetMappedEglFrame cuGraphicsResourceGetMappedMipmappedArray
  cuGraphicsResourceGetMappedPointer cuGraphicsSubResourceGetMappedArray cuGraphicsUnmapResources cuLaunch
  cuLaunchCooperativeKernelMultiDevice cuLaunchGrid cuLaunchGridAsync cuLogicalEndpointBindAddr cuLogicalEndpointBindMem
  cuMemBatchDecompressAsync cuMemDiscardAndPrefetchBatchAsync cuMemDiscardBatchAsync cuMemMapArrayAsync
  cuStreamBeginCaptureToCig cuStreamEndCaptureToCig cuSurfObjectCreate cuSurfRefSetArray cuTensorMapSetAllocationClass
  cuTexObjectCreate cuTexRefSetAddress cuTexRefSetAddress2D cuTexRefSetArray cuTexRefSetMipmappedArray cuVDPAUCtxCreate`);

function found(file: string, pattern: RegExp): string[] {
  const code = readFileSync(file, 'utf8').replaceAll(/\/\*[^]*?\*\/|\/\/.*/g, '');
  return [...new Set([...code.matchAll(pattern)].map((match) => match.slice(1).join(' ')))];
}

const nameOf = (symbol: string): string => symbol.split('_')[0]!;
const without = (all: string[], ...lists: string[][]): string[] =>
  [...new Set(all)].filter((each) => !lists.some((list) => list.includes(each))).sort();

function hookedSymbols(): string[] {
  return found(path.join(SUBSCRIBER, 'hook_list.h'), /^(HOOK|BARE|PTSZ|PTDS)\((\w+)/gm).flatMap((entry) => {
    const [macro = '', symbol = ''] = entry.split(' ');
    return macro.startsWith('PT') ? [symbol, `${symbol}_${macro.toLowerCase()}`] : [symbol];
  });
}

describeNeeding({ what: 'MEMLANE_TEST_NEWEST_HEADERS', met: () => Boolean(WHEELS) }, 'the newest headers', () => {
  const declared = () =>
    ['cuda', 'cudaGL', 'cudaEGL', 'cudaVDPAU']
      .flatMap((header) => found(path.join(CUDA, `${header}.h`), /CUDAAPI\s+(cu\w+)\s*\(/g))
      .filter((symbol) => symbol !== 'cuWGLGetDevice');
  const irrelevant = () => found(path.join(SUBSCRIBER, 'irrelevant_calls.h'), /"(\w+)"/g);

  it('have no call of the driver that nobody has looked at', () => {
    expect(without(declared().map(nameOf), hookedSymbols().map(nameOf), irrelevant())).toEqual(UNREAD_OF_DRIVER);
  });

  it('have no version of a followed call that is left out, but those from before CUDA 3.2', () => {
    const hooked = hookedSymbols();
    const numbered = found(path.join(CUDA, 'cupti_driver_cbid.h'), /_CBID_(cu[A-Z]\w+)/g);
    const versions = [...declared(), ...numbered].filter((symbol) =>
      hooked.some((each) => nameOf(each) === nameOf(symbol)),
    );
    const has32BitSizes = (symbol: string) =>
      /^cu(?:Mem|Array|CtxCreate$)/.test(symbol) && !symbol.includes('_') && hooked.includes(`${symbol}_v2`);
    expect(without(versions, hooked).filter((symbol) => !has32BitSizes(symbol))).toEqual([]);
  });

  it('call nothing irrelevant that is followed', () => {
    expect(irrelevant().filter((name) => hookedSymbols().map(nameOf).includes(name))).toEqual([]);
  });

  it('give the parameters that the agent assumes of calls that older headers lack', () => {
    const fields = (text: string) =>
      text
        .replaceAll(/unsigned int/g, 'unsigned')
        .replaceAll('CUgraphRecaptureCallback', 'void*')
        .replaceAll(/\s/g, '');
    const theirs = readFileSync(path.join(CUDA, 'generated_cuda_meta.h'), 'utf8');
    const ours = readFileSync(path.join(SUBSCRIBER, 'newer_calls.h'), 'utf8');
    const assumed = [...ours.matchAll(/^MEMLANE_NEWER\w*\((cu\w+),\s*\([^)]*\),([^)]*)\)/gm)];
    expect(assumed.length).toBeGreaterThan(0);
    for (const [, symbol, text] of assumed) {
      expect(fields(text!)).toBe(fields(new RegExp(`${symbol}_params_st \\{([^}]*)`).exec(theirs)![1]!));
    }
  });

  it('compile the hooks', { timeout: 120_000 }, () => {
    const flags = ['-std=c++17', '-fsyntax-only', '-Wall', '-Wextra', '-Werror', `-I${SOURCES}`, `-isystem${CUDA}`];
    const files = ['hooks.cpp', 'interposer/wrappers.cpp'].map((file) => path.join(SUBSCRIBER, file));
    expect(execFileSync('g++', [...flags, ...files], { encoding: 'utf8' })).toBe('');
  });

  it("have no call of NCCL's that nobody has looked at", () => {
    const calls = found(
      path.join(WHEELS, 'nccl/include/nccl.h'),
      /^(?:ncclResult_t|const char\*|void)\s+(nccl\w+)\(/gm,
    );
    const listed = ['api.cpp', 'irrelevant_calls.h'].map((file) =>
      found(path.join(SOURCES, 'frameworks/nccl', file), /"(nccl\w+)"/g),
    );
    expect(calls).toContain('ncclAllReduce');
    expect(without(calls, ...listed)).toEqual([]);
  });
});
