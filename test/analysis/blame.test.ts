import { expect, it } from 'vitest';
import { isLibraryFrame } from '../../analysis/blame.ts';

it.each([
  ['/work/cupy/cupy/cuda/device.cpp', true],
  ['/work/cupy/cupy_backends/cuda/libs/cublas.cpp', true],
  ['/home/dev/solver/cublas.cpp', false],
])('%s is a library: %s', (file, expected) => {
  expect(isLibraryFrame({ file, line: 1, function: 'run', language: 'native' })).toBe(expected);
});

it.each([
  ['torch/overrides.py', true],
  ['torch/sparse/semi_structured.py', true],
  ['/src/pytorch/torch/overrides.py', true],
  ['/home/dev/examples/torch/train.py', false],
  ['torch_model/layers.py', false],
])('%s is a Python library: %s', (file, expected) => {
  expect(isLibraryFrame({ file, line: 1, function: 'run', language: 'python' })).toBe(expected);
});
