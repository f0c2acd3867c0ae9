import { globSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { CUDA_HOME, describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, PROGRAM, removeFolders, runUnderAgent } from './harness.ts';

function cuptiIds(): Map<string, string> {
  const [header = ''] = globSync(`${CUDA_HOME}/{,extras/CUPTI/}include/cupti_driver_cbid.h`);
  const entries = readFileSync(header, 'utf8').matchAll(/_CBID_(cu\w+)\s*=\s*(\d+)/g);
  return new Map([...entries].map(([, symbol, id]) => [symbol!, id!]));
}

describeNeeding(['cuda-headers', 'python'], 'the list of hooks', () => {
  beforeAll(buildAgentAndMock, 600_000);
  afterAll(removeFolders);

  it("follows each call's variant for per-thread default streams", () => {
    const enabled = new Set(runUnderAgent([PROGRAM, 'printsEnabledCallbacks']).stdout.split('\n'));
    const ids = cuptiIds();
    const hooked = [...ids.keys()].filter((symbol) => enabled.has(ids.get(symbol)!));
    const variants = hooked.flatMap((symbol) => [`${symbol}_ptsz`, `${symbol}_ptds`]).filter((each) => ids.has(each));
    expect(variants).toContain('cuLaunchKernel_ptsz');
    expect(variants.filter((variant) => !hooked.includes(variant))).toEqual([]);
  });
});
