import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Range } from '../../analysis/allocator/block-pool.ts';
import { CachingAllocator } from '../../analysis/allocator/caching-allocator.ts';
import { blockSize, roundSize } from '../../analysis/allocator/rounding.ts';
import { DEFAULT_SETTINGS, MiB, parseAllocatorSettings, recordedSettings } from '../../analysis/allocator/settings.ts';

describe('settings', () => {
  it('reads a list of divisions as PyTorch does', () => {
    const { roundupDivisions } = parseAllocatorSettings(
      ' roundup_power2_divisions: [4:8, 16:2, >:4] ,pinned_num_register_threads:2',
    );
    expect(roundupDivisions.slice(0, 7)).toEqual([8, 8, 8, 0, 2, 4, 4]);
  });

  it('accepts a fraction of 0, and the reserves of expandable segments', () => {
    const conf =
      'per_process_memory_fraction:0.0,expandable_segments_reserve:40G,expandable_segments_reserve_by_class:[a:0.5,b:1G]';
    expect(parseAllocatorSettings(conf)).toEqual({ ...DEFAULT_SETTINGS, memoryFraction: 0 });
  });

  it.each([
    ['per_process_memory_fraction:1.1', /from 0 to 1/],
    ['garbage_collection_threshold:0', /above 0/],
    ['max_split_size_mb:19', /at least 20/],
    ['max_split_size_mb:32,large_segment_size_mb:64', /at least 64/],
    ['expandable_segments:true', /True or False/],
    ['expandable_segments=True', /name:value/],
    ['garbage_collection_threshold:1', /below 1/],
    ['roundup_power2_divisions:3', /power of two/],
    ['roundup_power2_divisions:[4:2', /power of two/],
    ['constructor:1', /unknown option/],
  ])('refuses %s from a user, and skips it in a trace', (conf, problem) => {
    expect(() => parseAllocatorSettings(conf)).toThrow(problem);
    expect(recordedSettings(`${'expandable_segments:True'},${conf}`).expandableSegments).toBe(true);
  });
});

describe('rounding', () => {
  it.each([
    [1, '', 512],
    [513, '', 1024],
    [1200 * MiB, 'roundup_power2_divisions:4', 1280 * MiB],
    [1024 * MiB, 'roundup_power2_divisions:4', 1024 * MiB],
    [8192 * MiB + 1, 'roundup_power2_divisions:2', 12288 * MiB],
    [1200, 'roundup_power2_divisions:4', 1536],
  ])('rounds %d under "%s" to %d', (requested, conf, size) => {
    expect(roundSize(requested, parseAllocatorSettings(conf))).toBe(size);
  });

  it('keeps a remainder of up to 1 MiB with a large block', () => {
    const large = { smallPool: false, expandable: false };
    expect(blockSize(19 * MiB, 20 * MiB, large, DEFAULT_SETTINGS)).toBe(20 * MiB);
    expect(blockSize(19 * MiB, 20 * MiB + 512, large, DEFAULT_SETTINGS)).toBe(19 * MiB);
    expect(blockSize(19 * MiB, 20 * MiB, { ...large, expandable: true }, DEFAULT_SETTINGS)).toBe(19 * MiB);
  });
});

describe('the model', () => {
  const create = (conf: string, limit?: number) => {
    let address = 2 ** 60 / 1024;
    const bound = limit ? ({ bytes: limit, kind: 'process', inferred: null } as const) : null;
    return new CachingAllocator(parseAllocatorSettings(conf), bound, () => (address -= 2 ** 40));
  };

  it('never hands out the same bytes twice, and gives everything back', () => {
    const confs = fc.constantFrom(
      '',
      'expandable_segments:True',
      'max_split_size_mb:32',
      'garbage_collection_threshold:0.3',
    );
    const action = fc.record({
      power: fc.double({ min: 0, max: 27, noNaN: true }),
      stream: fc.nat(1),
      pick: fc.nat(99),
    });
    const property = fc.property(confs, fc.array(action, { maxLength: 150, size: 'max' }), (conf, actions) => {
      const allocator = create(conf, 400 * MiB);
      const live: Range[] = [];
      for (const { power, stream, pick } of actions) {
        if (pick < 4) allocator.emptyCache();
        else if (pick < 45 && live.length > 0) allocator.free(live.splice(pick % live.length, 1)[0]!);
        else {
          const block = allocator.allocate(Math.ceil(2 ** power), 0, stream);
          if (!block) continue;
          expect(block.size).toBeGreaterThanOrEqual(2 ** power);
          expect(live.some((o) => o.address < block.address + block.size && block.address < o.address + o.size)).toBe(
            false,
          );
          live.push(block);
        }
        expect(allocator.reserved).toBeGreaterThanOrEqual(live.reduce((sum, block) => sum + block.size, 0));
      }
      for (const block of live) allocator.free(block);
      allocator.emptyCache();
      expect(allocator.reserved).toBe(0);
    });
    fc.assert(property, { seed: 11, numRuns: 60 });
  });

  it('fails a request that is larger than any address space', () => {
    expect(create('expandable_segments:True').allocate(2 ** 60, 0, 1)).toBeNull();
  });

  it('waits for deferred frees only when it would otherwise fail', () => {
    const allocator = create('', 64 * MiB);
    allocator.defer(allocator.allocate(32 * MiB, 0, 1)!, 1);
    allocator.allocate(32 * MiB, 0, 1);
    expect([allocator.reserved, allocator.retries]).toEqual([64 * MiB, 0]);
    expect(allocator.allocate(32 * MiB, 0, 1)).not.toBeNull();
    allocator.complete(1);
    expect([allocator.reserved, allocator.retries]).toEqual([64 * MiB, 1]);
    expect(allocator.allocate(32 * MiB, 0, 1)).toBeNull();
  });

  it("keeps a graph's pool through a flush until the graph is gone", () => {
    const allocator = create('');
    allocator.free(allocator.allocate(32 * MiB, 7, 1)!);
    allocator.emptyCache();
    expect(allocator.reserved).toBe(32 * MiB);
    allocator.retire(7);
    allocator.emptyCache();
    expect(allocator.reserved).toBe(0);
  });
});
