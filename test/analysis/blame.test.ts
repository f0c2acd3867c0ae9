import { expect, it } from 'vitest';
import { isLibraryFrame } from '../../analysis/blame.ts';

it.each([
  ['/work/cupy/cupy/cuda/device.cpp', true],
  ['/work/cupy/cupy_backends/cuda/libs/cublas.cpp', true],
  ['/home/dev/solver/cublas.cpp', false],
])('%s is a library: %s', (file, expected) => {
  expect(isLibraryFrame({ file, line: 1, function: 'run', language: 'native' })).toBe(expected);
});
