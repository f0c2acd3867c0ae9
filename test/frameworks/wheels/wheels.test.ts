// The agent in PyPI's CUDA wheels of the oldest and the newest PyTorch that it supports. .ci/install.sh fetches them.
import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { HOST } from '../../../analysis/events.ts';
import { builtFile } from '../../../service/paths.ts';
import { buildAgentAndMock, newFolder, removeFolders } from '../../agent/harness.ts';
import { memlane } from '../../support/cli.ts';
import { only } from '../../support/events.ts';
import { describeNeeding, ROOT } from '../../support/needs.ts';
import { exportsOf, Wheel } from './wheel.ts';

const FOLDERS = process.env.MEMLANE_TEST_TORCH_WHEELS?.split(path.delimiter) ?? [];
const PYTHON = process.env.MEMLANE_TEST_TORCH_PYTHON ?? '';
const WHEELS = { what: 'MEMLANE_TEST_TORCH_WHEELS', met: () => FOLDERS.length === 2 && Boolean(PYTHON) };
const ENVIRONMENT = 'max_split_size_mb:64';

const ABI = readFileSync(path.join(ROOT, 'collector/agent/src/frameworks/torch/abi.h'), 'utf8');
const verified = (end: string): string => `2.${Number(new RegExp(`k${end}Verified = (\\d+)`).exec(ABI)![1]) % 100}`;

/** A hook looks its original up when it is first reached. The loader logs that as a binding to another library. */
async function runWatchingHooks(folder: string) {
  const wheel = new Wheel(folder, PYTHON);
  const bindings = path.join(newFolder(), 'bindings');
  const run = await wheel.run({ LD_DEBUG: 'bindings', LD_DEBUG_OUTPUT: bindings, PYTORCH_ALLOC_CONF: ENVIRONMENT });
  const log = globSync(`${bindings}.*`)
    .map((file) => readFileSync(file, 'latin1'))
    .join('');
  const bound = new Set(
    [...log.matchAll(/ to (?!\S*libmemlane)\S+ \[0\]: normal symbol `(_ZN\w+)'/g)].map((match) => match[1]),
  );
  const hooks = exportsOf(builtFile('agent/libmemlane.so')).filter((symbol) =>
    /^_ZNK?(?:3c10|2at|5torch)/.test(symbol),
  );
  const defined = new Set(exportsOf(...wheel.libraries));
  return {
    ...run,
    absent: hooks.filter((hook) => !defined.has(hook)),
    unreached: hooks.filter((hook) => defined.has(hook) && !bound.has(hook)),
  };
}

afterAll(removeFolders);

for (const [index, end] of ['Oldest', 'Newest'].entries()) {
  const isNewest = index === 1;

  describeNeeding(['cuda-headers', 'python', WHEELS], `PyTorch ${verified(end)}`, () => {
    let run: Awaited<ReturnType<typeof runWatchingHooks>>;
    const blockOf = (size: number) => only(run.events, 'alloc').find(({ requestedSize }) => requestedSize === size)!;
    const poolOf = (size: number) => only(run.events, 'pool').find(({ id }) => id === blockOf(size).pool);

    beforeAll(async () => {
      buildAgentAndMock();
      run = await runWatchingHooks(FOLDERS[index]!);
    }, 600_000);

    it('is the release in the wheel', () => {
      const { version } = only(run.events, 'version').find(({ of }) => of === 'PyTorch')!;
      expect(version.split('.', 2).join('.')).toBe(verified(end));
    });

    it('reaches every hook that it has a function for', () => {
      expect(run.unreached).toEqual([]);
      const ofOtherReleases = isNewest ? /20setAllocatorSettings|7execute.*S7_$/ : /St7__cxx11|7execute.*S7_b$/;
      expect(run.absent.filter((hook) => !ofOtherReleases.test(hook))).toEqual([]);
    });

    it("reaches the hooks among its allocators' methods", () => {
      expect(blockOf(1001)).toMatchObject({ size: 1024, device: 0 });
      expect(blockOf(1003)).toMatchObject({ size: 1024, device: HOST });
      expect(only(run.events, 'record-stream')).toMatchObject([{ address: blockOf(1001).address }]);
      expect(only(run.events, 'oom')).toMatchObject([{ size: 2 ** 32, deviceFreeBytes: 2 ** 30 }]);
      if (isNewest)
        expect(poolOf(1004)).toMatchObject({ name: expect.stringMatching(/^MemPool/), graphPrivate: false });
    });

    it("takes a block for a graph's during the capture, and not after it", () => {
      expect([poolOf(1002), poolOf(1003)]).toMatchObject([{ graphPrivate: true }, { graphPrivate: false }]);
    });

    it('has the settings that its allocator follows', () => {
      const { splitAtStart, reusesLargerBlock } = JSON.parse(run.stdout);
      const confs = only(run.events, 'settings').flatMap(({ conf, device }) => (device === undefined ? [conf] : []));
      expect([splitAtStart, reusesLargerBlock]).toEqual(isNewest ? [64 * 2 ** 20, false] : [-1, true]);
      expect(confs[0]).toBe(isNewest ? ENVIRONMENT : '');
      expect(confs.at(-1)).toBe(`${reusesLargerBlock ? 'max_non_split_rounding_mb:80,' : ''}max_split_size_mb:100`);
    });

    it('names operators and ranges, unless it has the older string ABI', () => {
      expect(only(run.events, 'work')[0].operator).toBe(isNewest ? 'aten::fill_' : null);
      expect(only(run.events, 'range').some(({ name }) => name === 'step')).toBe(isNewest);
    });

    it('limits only the device whose fraction was set', () => {
      const { devices } = JSON.parse(memlane('whatif', run.folder, '--json').stdout);
      expect(devices.map(({ replay }) => replay.baseline.limit)).toMatchObject([
        { kind: 'card' },
        { kind: 'process', bytes: 2 ** 29 },
      ]);
    });
  });
}
