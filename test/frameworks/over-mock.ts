import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { findToolkit } from '../../collector/agent/cuda-toolkit.ts';
import { MOCK } from '../agent/harness.ts';

/** Builds a source of this folder into a library that calls the mock driver. */
export function buildOverMock(source: string, library: string, ...more: string[]): void {
  const toolkit = findToolkit() ?? '';
  const includes = [
    `${toolkit}/include`,
    `${toolkit}/extras/CUPTI/include`,
    path.join(import.meta.dirname, '../agent/mock'),
  ];
  execFileSync('g++', [
    ...'-std=c++17 -fPIC -shared -Wall -Werror -Wno-psabi'.split(' '),
    ...includes.flatMap((folder) => ['-isystem', folder]),
    ...[path.join(import.meta.dirname, source), ...more, path.join(MOCK, 'libcuda.so.1')],
    ...[`-Wl,-rpath,${MOCK}`, '-o', library],
  ]);
}
