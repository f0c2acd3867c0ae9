import { describe, expect, it } from 'vitest';
import { RunningAccesses } from '../../analysis/run/running-accesses.ts';
import { RunScenario } from './run-scenario.ts';
import { BASE, ELSEWHERE, MAIN, PINNED_BASE, pointer, read, SIDE, write } from './scenario.ts';

const CLEAN = { races: [], questions: [] };
const OPERATOR = { operator: 'aten::add' };
const constPointer = (address: bigint) => ({ ...pointer(address), mode: 'read' });

/** The owner has two blocks in a segment that the guest maps. */
function sharing(count = 2) {
  const run = new RunScenario(count);
  const [owner, guest, ...others] = run.processes;
  owner.alloc(BASE);
  owner.alloc(BASE + 1024n);
  owner.exports();
  for (const each of [guest, ...others]) each.imports();
  return { run, owner, guest, third: others[0] };
}

describe('memory that processes share', () => {
  it('races where the writer is queued before the reader is known complete', () => {
    const { run, owner, guest } = sharing();
    const earlier = guest.work(MAIN, [read(ELSEWHERE + 512n)], OPERATOR);
    const later = owner.work(MAIN, [write(BASE)]);
    expect(run.compare().findings).toMatchObject([
      {
        address: BASE + 512n,
        size: 512,
        earlier: { process: 1, stack: earlier },
        later: { process: 0, stack: later },
        edit: { code: 'torch.cuda.current_stream().synchronize()', place: 'after', line: earlier },
      },
    ]);
  });

  it.each([
    [MAIN, 0],
    [SIDE, 1],
  ])("is ordered by a host's wait for the right stream alone", (stream, races) => {
    const { run, owner, guest } = sharing();
    guest.work(MAIN, [read(ELSEWHERE)]);
    guest.sync({ stream });
    owner.work(MAIN, [write(BASE)]);
    expect(run.compare().races).toHaveLength(races);
  });

  it('is free for two reads, and for different bytes', () => {
    const { run, owner, guest } = sharing();
    guest.work(MAIN, [read(ELSEWHERE)]);
    owner.work(MAIN, [read(BASE), write(BASE + 1024n)]);
    expect(run.compare()).toMatchObject(CLEAN);
  });

  it.each([true, false])('follows work and a record from before the export (the guest waits: %s)', (waits) => {
    const run = new RunScenario();
    const [owner, guest] = run.processes;
    owner.alloc(BASE);
    const earlier = owner.work(MAIN, [write(BASE)]);
    owner.record(1);
    owner.exports();
    owner.sharesEvent('export', 1);
    guest.sharesEvent('import', 1);
    if (waits) guest.wait(1);
    guest.imports();
    const later = guest.work(MAIN, [read(ELSEWHERE)]);
    expect(run.compare().races).toEqual(waits ? [] : [[earlier, later]]);
  });

  it("is ordered by a graph's event nodes", () => {
    const { run, owner, guest } = sharing();
    owner.sharesEvent('export', 1);
    guest.sharesEvent('import', 1);
    owner.node(1, [write(BASE)]);
    owner.node(2, [], { does: 'record', event: 1 });
    owner.chain(1, 1, 2);
    guest.node(1, [], { does: 'wait', event: 1 });
    guest.node(2, [read(ELSEWHERE)]);
    guest.chain(1, 1, 2);
    owner.launch(1);
    const reader = guest.launch(1);
    expect(run.compare()).toMatchObject(CLEAN);
    const again = owner.launch(1);
    expect(run.compare().races).toEqual([[reader, again]]);
  });

  it("races when the owner's pool hands out a block that the guest still reads, as one cause", () => {
    const { run, owner, guest } = sharing();
    guest.work(MAIN, [read(ELSEWHERE)]);
    owner.free(BASE);
    owner.alloc(BASE, 512);
    owner.work(MAIN, [write(BASE, 512)]);
    owner.work(MAIN, [write(BASE, 256)]);
    expect(run.compare().findings).toMatchObject([{ size: 512, count: 2 }]);
  });

  it('is compared between two guests, and under each key of an allocation', () => {
    const run = new RunScenario(3);
    const [owner, first, second] = run.processes;
    owner.exports('one');
    owner.exports('another');
    first.imports('one');
    second.imports('another');
    const lines = [first.work(MAIN, [write(ELSEWHERE)]), second.work(MAIN, [read(ELSEWHERE)])];
    expect(run.compare().races).toEqual([lines]);
  });

  it("spares NCCL's own copies into its buffers", () => {
    const run = new RunScenario();
    const [owner, guest] = run.processes;
    owner.acquire(ELSEWHERE);
    owner.call({ type: 'share', direction: 'export', address: ELSEWHERE, size: 1024, key: 'segment', offset: 0 });
    guest.imports();
    const both = (operator) => run.processes.map((p) => p.work(MAIN, [write(ELSEWHERE)], { kind: 'memset', operator }));
    both('c10d::allreduce_');
    expect(run.compare()).toMatchObject(CLEAN);
    const lines = both(null);
    expect(run.compare().races).toEqual([lines]);
  });
});

describe("a guest's pointer", () => {
  it("is bounded by the owner's block", () => {
    const { run, owner, guest } = sharing();
    const earlier = guest.work(MAIN, [constPointer(ELSEWHERE + 8n)]);
    owner.work(MAIN, [write(BASE + 1024n)]);
    expect(run.compare()).toMatchObject(CLEAN);
    const later = owner.work(MAIN, [write(BASE)]);
    expect(run.compare().races).toEqual([[earlier, later]]);
  });

  it.each([
    ['may go unused', pointer(ELSEWHERE), write(BASE)],
    ['may miss the written part', constPointer(ELSEWHERE), write(BASE, 512)],
  ])('leaves a question if it %s', (_, vague, exact) => {
    const { run, owner, guest } = sharing();
    const lines = [guest.work(MAIN, [vague]), owner.work(MAIN, [exact])];
    expect(run.compare()).toMatchObject({ races: [], questions: [lines] });
  });
});

describe('a collective', () => {
  it('orders the ranks, whichever is queued first', () => {
    const { run, owner, guest } = sharing();
    guest.collective();
    guest.work(MAIN, [read(ELSEWHERE)]);
    owner.work(MAIN, [write(BASE)]);
    owner.collective();
    expect(run.compare()).toMatchObject(CLEAN);
  });

  it('counts from before the memory was shared', () => {
    const run = new RunScenario();
    const [owner, guest] = run.processes;
    owner.alloc(BASE);
    for (const each of run.processes) for (let i = 0; i < 200; i++) each.collective();
    owner.work(MAIN, [write(BASE)]);
    owner.exports();
    owner.collective();
    guest.collective();
    guest.imports();
    guest.work(MAIN, [read(ELSEWHERE)]);
    expect(run.compare()).toMatchObject(CLEAN);
  });

  it('does not order the next turn, however far one rank runs ahead', () => {
    const { run, owner, guest } = sharing();
    run.pinned = 1;
    for (let turn = 0; turn < 3; turn++) {
      guest.collective();
      guest.work(MAIN, [read(ELSEWHERE)]);
    }
    run.pinned = 2;
    for (let turn = 0; turn < 3; turn++) {
      owner.work(MAIN, [write(BASE)]);
      owner.collective();
    }
    expect(run.compare().findings).toMatchObject([{ count: 2 }]);
  });
});

describe('an order that the logs may not show', () => {
  const TABLE = { name: 'barrier(unsigned int**)' };
  const hidden = {
    'a wait for a value': (waiter) => waiter.wait(null),
    'a kernel that takes a table of pointers': (waiter) => waiter.work(MAIN, [], TABLE),
    'a kernel that may poll shared memory': (waiter) => waiter.work(MAIN, [pointer(BASE + 1024n)]),
    'an event of a process without a log': (waiter) => [waiter.sharesEvent('import', 9), waiter.wait(9)],
    'collectives that do not match': (waiter, other) => [waiter.collective(), other.collective(MAIN, 'ncclReduce')],
  };

  it.each(Object.entries(hidden))('leaves a question after %s, unless that had ended', (_, wait) => {
    for (const ended of [false, true]) {
      const { run, owner, guest } = sharing();
      wait(owner, guest);
      if (ended) for (const each of run.processes) each.sync({ stream: MAIN });
      const lines = [guest.work(MAIN, [read(ELSEWHERE)]), owner.work(MAIN, [write(BASE)])];
      expect(run.compare()).toMatchObject({ ...CLEAN, [ended ? 'races' : 'questions']: [lines] });
    }
  });

  it('leaves a question where the earlier log has ended or paused', () => {
    const { run, owner, guest } = sharing();
    const lines = [guest.work(MAIN, [read(ELSEWHERE)]), owner.work(MAIN, [write(BASE)])];
    expect(run.compare([1])).toMatchObject({ races: [], questions: [lines] });
    guest.call({ type: 'host-sync', scope: { context: 1 }, call: 'recording paused' });
    expect(run.compare()).toMatchObject({ races: [], questions: [lines] });
  });

  it('leaves a question where a kernel may have told its host', () => {
    const { run, owner, guest } = sharing();
    guest.alloc(PINNED_BASE);
    const earlier = guest.work(MAIN, [constPointer(ELSEWHERE), pointer(PINNED_BASE)]);
    const later = owner.work(MAIN, [write(BASE)]);
    expect(run.compare()).toMatchObject({ races: [], questions: [[earlier, later]] });
  });
});

it('keeps only the accesses that may still be running', () => {
  let now = 0;
  const running = new RunningAccesses<{ from: number; to: number }>(({ from }) => from < now - 10);
  for (; now < 10_000; now++) running.add({ from: now, to: now + 1 }, String(now), () => false);
  expect(running.size).toBeLessThan(300);
  expect([...running.overlapping({ from: 0, to: 9992 })].flat().map(({ from }) => from)).toEqual([9990, 9991]);
});
