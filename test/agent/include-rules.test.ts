import { expect, it } from 'vitest';
import { includeFaults } from '../../scripts/include-rules.ts';

const faultsOf = (includes: Record<string, string[]>) =>
  includeFaults(
    new Map(Object.entries(includes).map(([file, names]) => [file, names.map((n) => `#include "${n}"\n`).join('')])),
  );

it('allows a source its own header, the system and two ways to one module', () => {
  const faults = faultsOf({
    'core/log.h': ['vector'],
    'core/log.cpp': ['core/log.h'],
    'backends/work.h': ['core/log.h'],
    'frameworks/nccl.cpp': ['backends/work.h', 'core/log.h'],
  });
  expect(faults).toEqual([]);
});

it('finds a circle that only the source files close, once', () => {
  const faults = faultsOf({
    'core/pools.h': [],
    'core/pools.cpp': ['core/session.h'],
    'core/session.h': [],
    'core/session.cpp': ['log.h'],
    'core/log.h': ['core/pools.h'],
  });
  expect(faults).toEqual(['a circle: core/log → core/pools → core/session → core/log']);
});

it.each([
  ['core/log', 'backends/driver', 'backends/driver.h'],
  ['core/log', 'backends/driver', '../backends/driver.h'],
  ['core/log', 'frameworks/nccl', 'frameworks/nccl.h'],
  ['backends/work', 'frameworks/nccl', 'frameworks/nccl.h'],
])('keeps %s from including %s as %s', (from, to, name) => {
  expect(faultsOf({ [`${from}.cpp`]: [name], [`${to}.h`]: [] })).toEqual([`${from} may not include ${to}`]);
});
