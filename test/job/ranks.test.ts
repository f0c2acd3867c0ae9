import { expect, it } from 'vitest';
import { groupAlike } from '../../analysis/job/alike.ts';
import { nameProcesses, parseRanks, withoutRanks } from '../../analysis/job/ranks.ts';
import { survivalOf } from '../../analysis/job/survival.ts';
import { dumpInPath, rankInPath } from '../../collector/path-hints.ts';

it('reads ranks as it prints them', () => {
  expect(parseRanks('7, 0-2,3', [[9, 9]])).toEqual([
    [0, 3],
    [7, 7],
    [9, 9],
  ]);
  for (const text of ['', 'a', '-1', '3-1', '1,,2', '1.5']) expect(() => parseRanks(text)).toThrow('names no ranks');
  expect(
    withoutRanks(
      [[0, 2 ** 31]],
      [
        [0, 4],
        [6, 10],
      ],
    ),
  ).toEqual([
    [5, 5],
    [11, 2 ** 31],
  ]);
});

it.each([
  [['rank 2', 'rank 0', 'rank 1', 'rank 7'], 'ranks 0-2, 7'],
  [['rank 0 (step_5)', 'rank 1 (step_5)', 'pid 4'], 'ranks 0-1 (step_5), pid 4'],
  [['pid 1', 'pid 2', 'pid 3', 'pid 4'], '4 processes'],
  [Array.from({ length: 500 }, (_, half) => `rank ${2 * half}`), 'ranks 0, 2, 4, 6, 8, 10, 12, 14 and 492 more'],
])('names processes in a few words: %#', (names, words) => expect(nameProcesses(names)).toBe(words));

it('groups ranks that are alike, in a few groups however they spread', () => {
  expect(groupAlike([1000, 2000, 995, 1500], (peak) => [peak])).toEqual([[2000], [1500], [1000, 995]]);
  const spread = Array.from({ length: 1000 }, (_, rank) => 1000 + rank);
  const groups = groupAlike(spread, (peak) => [peak]);
  expect([groups.length <= 8, groups.flat().length]).toEqual([true, 1000]);
});

it.each([
  ['out/iteration_10/rank3_memory_snapshot.pickle', 3, 'iteration_10'],
  ['out/step_000000000020_exit/000012_step_20.pickle', 12, 'step_20_exit'],
  ['out/rank_2/epoch-3.pickle', 2, 'epoch-3'],
  ['out/lora_rank8/timestep5.pickle', null, undefined],
  ['out/rank4/iteration_10/snapshot.pickle', 4, 'iteration_10'],
  ['out/step_10/rank4/snapshot.pickle', 4, 'step_10'],
  ['rank4/step_10/out/snapshot.pickle', null, undefined],
  ['out/rank0_step200_epoch01.pickle', 0, 'epoch1 step200'],
  ['out/epoch_2/rank0_step_100.pickle', 0, 'epoch_2 step_100'],
  ['out/local_rank1_global_rank9.pickle', 9, undefined],
  ['out/tp_rank_1_pp_rank_0_rank_5.pickle', 5, undefined],
  ['out/fsdp_rank2_local_rank0.pickle', 2, undefined],
  ['out/local_rank1.pickle', 1, undefined],
])('reads %s', (file, rank, dump) => expect([rankInPath(file), dumpInPath(file)]).toEqual([rank, dump]));

it.each([
  [{}, false, 'nothing'],
  [{ work: 1 }, true, 'went-on'],
  [{ exitStatus: 0 }, true, 'exited'],
  [{ exitStatus: 1, work: 3 }, false, 'exited'],
  [{ killed: true, work: 3 }, false, 'killed'],
  [{ exitStatus: 1, work: 3, retried: true }, true, 'went-on'],
  [{ killed: true, work: 5000 }, true, 'went-on'],
])('after a failure, %j means survived: %s', (facts, survived, then) => {
  expect(survivalOf({ work: 0, retried: false, exitStatus: null, killed: false, ...facts })).toEqual({
    survived,
    then,
  });
});
