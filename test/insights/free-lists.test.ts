import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { BlockPool, type Range } from '../../analysis/allocator/block-pool.ts';
import { MiB } from '../../analysis/allocator/settings.ts';
import { SortedList } from '../../analysis/allocator/sorted-list.ts';

const numbers = (length: number) => fc.array(fc.noBias(fc.nat(599)), { minLength: length, maxLength: length });

it('keeps a list sorted across many pages', () => {
  fc.assert(
    fc.property(numbers(1500), (toggled) => {
      const list = new SortedList<number, number>((a, b) => a - b);
      let plain: number[] = [];
      for (const item of [...toggled, ...toggled.toSorted((a, b) => a - b)]) {
        const has = plain.includes(item);
        expect([list.from(item), list.before(item), has && list.after(item)]).toEqual([
          plain.find((each) => each >= item),
          plain.findLast((each) => each < item),
          has && plain.find((each) => each > item),
        ]);
        list[has ? 'remove' : 'add'](item);
        plain = has ? plain.filter((each) => each !== item) : [...plain, item].sort((a, b) => a - b);
      }
    }),
    { seed: 7, numRuns: 2 },
  );
});

function lowestRoomByWalking(first: Range, size: number): Range | undefined {
  let run: Range[] = [];
  for (let range = first; range; range = range.next) {
    run = range.state === 'used' ? [] : [...run, range];
    const room = run.reduce((sum, each) => sum + each.size, 0);
    if (room >= size && run.some(({ state }) => state === 'unmapped')) return run[0];
  }
}

it('finds the lowest room in an expandable segment, as a walk does', () => {
  const PAGE = 2 * MiB;
  fc.assert(
    fc.property(numbers(300), (choices) => {
      const pool = new BlockPool(0, false, PAGE, { searches: 0, idle: [] });
      const first = pool.addressSpace(() => 0);
      const used: Range[] = [];
      for (const choice of choices) {
        const size = (1 + (choice % 7)) * MiB;
        const room = pool.lowestRoom(size);
        expect(room.address).toBe(lowestRoomByWalking(first, size).address);
        if (choice < 300) {
          const gap = room.state === 'unmapped' ? room : room.next;
          const free = pool.map(gap, Math.min(gap.size, 2 * PAGE));
          used.push(pool.take(free, Math.min(free.size, size)));
        } else if (choice < 520 && used.length > 0) {
          pool.release(used.splice(choice % used.length, 1)[0]);
        } else {
          for (const range of [...pool.sizeClass.idle]) pool.unmap(range);
        }
      }
    }),
    { seed: 7, numRuns: 20 },
  );
});
