import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { afterAll, expect, it } from 'vitest';
import { fetchToolkit, findToolkit, WHEELS } from '../../collector/agent/cuda-toolkit.ts';
import { describeNeeding } from '../support/needs.ts';
import { newFolder, removeFolders } from './harness.ts';

afterAll(removeFolders);

const FILE_OF: Record<string, string> = {
  'nvidia-cuda-runtime': 'include/cuda.h',
  'nvidia-cuda-crt': 'include/crt/host_defines.h',
  'nvidia-cuda-cupti': 'include/cupti.h',
  'nvidia-nvtx': 'include/nvtx3/nvToolsExt.h',
  'nvidia-cuda-sanitizer-api': 'include/sanitizer.h',
  'nvidia-cuda-nvcc': 'bin/nvcc',
  'nvidia-nvvm': 'nvvm/bin/cicc',
};

function toolkit(version: number, lacking = ''): string {
  const folder = newFolder();
  for (const part of Object.values(FILE_OF).filter((part) => part !== lacking)) {
    const file = path.join(folder, part.includes('cupti') ? 'extras/CUPTI' : '', part);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `#define CUDA_VERSION ${version}\n`);
  }
  return folder;
}

/** A machine with no toolkit and an empty cache, whose pip knows only these wheels. */
function machine(wheels = Object.entries(WHEELS)) {
  const links = newFolder();
  for (const [name, version] of wheels) {
    const stem = `${name.replaceAll('-', '_')}-${version}`;
    const files = {
      [`nvidia/cu13/${FILE_OF[name]}`]: strToU8('#define CUDA_VERSION 13000\n'),
      [`${stem}.dist-info/METADATA`]: strToU8(`Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`),
      [`${stem}.dist-info/WHEEL`]: strToU8('Wheel-Version: 1.0\nRoot-Is-Purelib: true\n'),
      [`${stem}.dist-info/RECORD`]: strToU8(''),
    };
    writeFileSync(path.join(links, `${stem}-py3-none-any.whl`), zipSync(files));
  }
  const pip = { PIP_NO_INDEX: '1', PIP_FIND_LINKS: links, PIP_REQUIRE_VIRTUALENV: '1', PIP_USER: '1' };
  return { ...process.env, ...pip, CUDA_HOME: newFolder(), XDG_CACHE_HOME: newFolder() };
}

it('takes a toolkit, unless it is too old or lacks a part', () => {
  const found = (CUDA_HOME: string) => findToolkit({ CUDA_HOME, XDG_CACHE_HOME: newFolder() });
  const current = toolkit(12040);
  expect(found(current)).toBe(current);
  expect(found(toolkit(12030))).toBeUndefined();
  for (const part of ['include/cupti.h', 'bin/nvcc']) expect(found(toolkit(13000, part))).toBeUndefined();
});

const pip = { what: 'pip', met: () => spawnSync('python3', ['-c', 'import pip']).status === 0 };

describeNeeding(pip, 'fetching a toolkit', () => {
  it('fills the cache, and mends one that is damaged', () => {
    const env = machine();
    const folder = fetchToolkit(env);
    expect(findToolkit(env)).toBe(folder);
    rmSync(path.join(folder, 'include/cupti.h'));
    expect(findToolkit(env)).toBeUndefined();
    fetchToolkit(env);
    expect(findToolkit(env)).toBe(folder);
    expect(readdirSync(path.dirname(folder))).toEqual([path.basename(folder)]);
  });

  it('says in one line what could not be had, and keeps no part', () => {
    const env = machine(Object.entries(WHEELS).slice(0, -1));
    expect(() => fetchToolkit(env)).toThrow(/^pip could not fetch .*nvidia-nvvm.*set CUDA_HOME.*$/);
    const kept = readdirSync(env.XDG_CACHE_HOME, { recursive: true, withFileTypes: true });
    expect(kept.filter((entry) => entry.isFile())).toEqual([]);
    expect(() => fetchToolkit({ ...env, PATH: newFolder() })).toThrow('python3 is needed');
  });
});
